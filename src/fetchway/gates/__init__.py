"""The gates that a call passes. Each one raises `Refused`, or lets the call go on."""
