// The parts of scene.frag that mix the real with the virtual.

#include "srgb.glsl"
#include "chroma.glsl"
#include "keying.glsl"
#if defined(OCCLUDER) || defined(BLUE_SCREENED)
#include "camera.glsl"
#endif

#ifdef OCCLUDER
#include "sky.glsl"

// An occluder is an opaque thing that is painted with what is behind the whole world, so the order is free.
vec3 occluding(vec3 own_color) {
    vec3 color = vec3(0.0);
    if (sees_through > 0.0) {
        color = real_color();
    } else {
#if defined(STAND_IN)
        return own_color;
#elif defined(HAZE) && defined(HAS_POINT)
        color = sky_color(normalize(from_eye));
#endif
    }
#if defined(SHADOWS) && defined(BY_PIXEL)
    vec3 point = from_eye + eye.xyz, normal = normalize(gl_FrontFacing ? smooth_normal : -smooth_normal);
    vec3 shaded = matte_light(point, normal);
    shadow_strength = 0.0;
    color *= (shaded + 1e-4) / (matte_light(point, normal) + 1e-4);
#endif
    return color;
}
#endif

#ifdef BLUE_SCREENED
vec3 before_blue_screen(vec3 color) {
    if (sees_through == 0.0) return color;
    vec3 real = real_color();
    float hidden = smoothstep(backdrop_edge.x, backdrop_edge.y, distance_from(backdrop_hue, to_srgb(real)));
    if (hidden == 1.0) discard;
    return mix(color, real, hidden);
}
#endif

#ifdef FACE
layout(binding = 11) uniform sampler2D face_picture;
layout(binding = 13) uniform sampler2D found_head;

// A face brings the light of its own room, and the model's nose and brows must not shade it again.
vec3 with_face(vec3 color) {
#ifdef KEYED
    vec4 head = texelFetch(found_head, ivec2(0), 0);
#else
    vec4 head = mixing[0];
#endif
    vec2 spot = head.xy + clamp(on_face.xy, 0.0, 1.0) * head.zw;
    float outwards = 2.0 * length(on_face.xy - 0.5), in_oval = 1.0 - smoothstep(1.0 - mixing[2].z, 1.0, outwards);
    // Only its rim is keyed, so a feature that is like the backdrop leaves no hole.
    vec4 texel = mix(texture(face_picture, spot), keyed(face_picture, spot), smoothstep(0.75, 0.85, outwards));
    return mix(color, texel.rgb, texel.a * in_oval * smoothstep(-0.4, 0.0, on_face.z) * sign(head.z));
}
#endif
