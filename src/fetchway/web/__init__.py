"""All outbound traffic to sites."""
