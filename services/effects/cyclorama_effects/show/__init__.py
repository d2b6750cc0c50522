"""Show controllers: OSC in and out, and MIDI out."""
