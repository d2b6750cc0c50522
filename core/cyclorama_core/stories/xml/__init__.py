"""The XML story language of Hughes, Stapleton and O'Connor's MR framework, read into a `Program`."""
