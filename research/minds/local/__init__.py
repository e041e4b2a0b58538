"""The local mind: small models and rules."""
