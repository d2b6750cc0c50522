// Keying by colour, on sRGB values. `hue` is what the key colour has beside grey, at full brightness.

// How much of the hue a colour has. Whatever it has of other hues counts against that.
float amount_of(vec3 hue, vec3 color, float strictness) {
    vec3 axis = normalize(hue), chroma = color - dot(color, vec3(1.0 / 3.0));
    float along = dot(chroma, axis);
    return along - strictness * length(chroma - along * axis);
}

// 0 for the key colour, in light or in shade, and 1 for a grey. Near black, a hue is only noise.
float distance_from(vec3 hue, vec3 color) {
    float value = max(max(color.r, color.g), max(color.b, 0.25));
    return 1.0 - amount_of(hue, color, 0.8) / (value * length(hue));
}

// For a green key, this leaves no more green than the greater of red and blue.
vec3 without_spill(vec3 hue, vec3 color, float share) {
    float spilt = share * max(amount_of(hue, color, inversesqrt(3.0)), 0.0);
    vec3 strongest = hue - min(hue.r, min(hue.g, hue.b));
    return max(color - strongest * spilt / length(hue), 0.0);
}
