#include "view.glsl"

layout(location = 0) uniform vec4 placing[3];  // an area of the screen; or its middle, its top edge and its left edge
#if defined(PICTURE) && defined(ON_SCREEN)
layout(binding = 0) uniform sampler2D picture;
#endif
#ifdef CROPPED
layout(location = 11) uniform vec4 mixing[6];
#endif

out vec2 spot;

void main() {
    spot = vec2(gl_VertexID & 1, gl_VertexID >> 1);
#ifdef ON_SCREEN
    vec2 size = placing[0].zw;
#ifdef PICTURE
    vec2 own = vec2(textureSize(picture, 0)) / viewport.zw;
#ifdef CROPPED
    own *= mixing[0].zw;
#endif
    size = own * min(size.x / own.x, size.y / own.y);
#endif
    vec2 place = placing[0].xy + placing[0].zw / 2.0 + (spot - 0.5) * size;
    gl_Position = vec4((2.0 * place - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
#else
    vec3 point = placing[0].xyz + (spot.x - 0.5) * placing[1].xyz + (spot.y - 0.5) * placing[2].xyz;
    gl_Position = world_to_clip * vec4(point, 1.0);
#endif
}
