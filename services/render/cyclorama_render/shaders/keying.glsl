// Reads a picture through its crop and its key. It needs srgb.glsl and chroma.glsl.

// The crop; the key's hue and its spill; the key's edge and a face's softness; three rows from a vertex to a face.
#ifdef CROPPED
layout(location = 11) uniform vec4 mixing[6];
layout(binding = 12) uniform sampler2D background;
#endif

vec2 cropped(vec2 spot) {
#ifdef CROPPED
    return mixing[0].xy + spot * mixing[0].zw;
#else
    return spot;
#endif
}

#ifdef KEYED
// 0 for the backdrop, and 1 for what stands before it. `color` is the picture's there, in sRGB.
float matte(sampler2D picture, vec2 spot, vec3 color) {
#ifdef DIFFERENCE
    // Each of the four reads is the mean of four pixels, which quiets a camera's noise.
    vec2 half_texel = 0.5 / vec2(textureSize(picture, 0));
    vec3 now = vec3(0.0), empty = vec3(0.0);
    for (int corner = 0; corner < 4; corner++) {
        vec2 near = spot + half_texel * (2.0 * vec2(corner & 1, corner >> 1) - 1.0);
        now += textureLod(picture, near, 0.0).rgb;
        empty += textureLod(background, near, 0.0).rgb;
    }
    float apart = distance(to_srgb(now / 4.0), to_srgb(empty / 4.0)) * inversesqrt(3.0);
#else
    float apart = distance_from(mixing[1].xyz, color);
#endif
    return smoothstep(mixing[2].x, mixing[2].y, apart);
}
#endif

vec4 keyed(sampler2D picture, vec2 spot) {
    vec4 texel = texture(picture, spot);
#ifdef KEYED
    vec3 color = to_srgb(texel.rgb);
    texel.a *= matte(picture, spot, color);
#ifndef DIFFERENCE
    texel.rgb = from_srgb(without_spill(mixing[1].xyz, color, mixing[1].w));
#endif
#endif
    return texel;
}
