"""ART DTrack2 and DTRACK3 over UDP."""
