in vec3 front;
in vec3 back;
in vec3 haze_path;
#ifdef TEXTURED
in vec3 paint;
in vec2 spot;
uniform sampler2D picture;
#endif

out vec4 color;

// Haze goes by distance from the eye, not by depth, so that it agrees where two walls meet.
void main() {
    vec3 lit = gl_FrontFacing ? front : back;
#ifdef TEXTURED
    vec4 texel = texture(picture, spot);
    lit *= mix(paint, texel.rgb, texel.a);
#endif
    float clearness = exp(-dot(haze_path, haze_path));
    color = vec4(mix(horizon.rgb, lit, clearness) * display.y, 1.0);
}
