"""Views of JSON, JSON Lines and YAML that follow their structure."""
