"""What every Cyclorama process agrees on: subjects, messages and the site schema. No I/O.

Space is right-handed with Y up and -Z forward, in metres. Quaternions are x, y, z, w. A pose is seven
numbers: a position, then a quaternion; a placement adds a uniform scale.
Timestamps are integer nanoseconds on the site clock.
"""
