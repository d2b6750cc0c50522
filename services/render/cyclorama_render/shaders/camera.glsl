// The picture of a see-through screen's camera, with its lens's distortion taken out. It needs view.glsl.

layout(std140, binding = 2) uniform Camera {
    vec4 window;    // the view's left, bottom, right and top, at a distance of 1
    vec4 pinhole;   // the focal lengths and the principal point, as shares of the picture
    vec4 terms[3];  // OpenCV's k1 k2 p1 p2, k3 k4 k5 k6, s1 s2 s3 s4; or a fisheye's k1 to k4
    vec3 backdrop_hue;
    float is_fisheye;
    vec2 backdrop_edge;
    float sees_through;  // 0 while a view without a camera is drawn
};
layout(binding = 14) uniform sampler2D camera_picture;

// In OpenCV's axes, where y runs down.
vec2 distorted(vec2 p) {
    float r2 = dot(p, p);
    vec4 a = terms[0], b = terms[1], s = terms[2];
    if (is_fisheye > 0.0) {
        float r = max(sqrt(r2), 1e-6), angle = r < 1e-2 ? r : atan(r), t = angle * angle;
        return p * angle * (1.0 + t * (a.x + t * (a.y + t * (a.z + t * a.w)))) / r;
    }
    float radial = (1.0 + r2 * (a.x + r2 * (a.y + r2 * b.x))) / (1.0 + r2 * (b.y + r2 * (b.z + r2 * b.w)));
    vec2 tangential = 2.0 * p.x * p.y * a.zw + (r2 + 2.0 * p * p) * a.wz;
    return p * radial + tangential + r2 * (s.xz + r2 * s.yw);
}

// What the camera sees at this pixel.
vec3 real_color() {
    vec2 ray = mix(window.xy, window.zw, (gl_FragCoord.xy - viewport.xy) / viewport.zw);
    vec2 spot = pinhole.xy * distorted(ray * vec2(1.0, -1.0)) + pinhole.zw;
    return spot == clamp(spot, 0.0, 1.0) ? textureLod(camera_picture, spot, 0.0).rgb : vec3(0.0);
}
