in vec3 front;
in vec3 back;
in vec3 haze_path;

out vec4 color;

// Haze goes by distance from the eye, not by depth, so that it agrees where two walls meet.
void main() {
    float clearness = exp(-dot(haze_path, haze_path));
    color = vec4(mix(horizon.rgb, gl_FrontFacing ? front : back, clearness) * display.y, 1.0);
}
