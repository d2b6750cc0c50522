"""The hall, the rules and the virtual player of `ping_pong.py`."""
