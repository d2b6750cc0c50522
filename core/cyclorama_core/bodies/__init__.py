"""Human bodies: the skeleton, what moves it, what it wears, and how it travels."""
