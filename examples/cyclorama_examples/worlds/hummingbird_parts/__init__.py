"""The stage, the three forms and the dance of the hummingbird world."""
