#include "view.glsl"
#ifdef THROUGH
#include "camera.glsl"
#else
#include "lighting.glsl"
#include "sky.glsl"
#endif

in vec3 direction;

out vec4 color;

void main() {
#ifdef THROUGH
    color = vec4(real_color() * brightness, 1.0);
#else
    color = vec4(sky_color(normalize(direction)) * brightness, 1.0);
#endif
}
