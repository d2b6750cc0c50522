// Lays a video's picture into its texture. The result is encoded as the picture was, and is read as sRGB.

in vec2 place;

layout(binding = 0) uniform sampler2D luma_or_rgba;
layout(binding = 1) uniform sampler2D blue_difference;
layout(binding = 2) uniform sampler2D red_difference;
layout(location = 0) uniform mat2 to_picture;
layout(location = 1) uniform mat4x3 to_rgb;

out vec4 result;

void main() {
    vec2 from_middle = to_picture * (place - 0.5), uv = from_middle + 0.5;
    result = textureLod(luma_or_rgba, uv, 0.0);
#ifdef PLANAR
    vec2 chroma = vec2(textureLod(blue_difference, uv, 0.0).r, textureLod(red_difference, uv, 0.0).r);
    result = vec4(to_rgb * vec4(result.r, chroma, 1.0), 1.0);
#endif
    if (max(abs(from_middle.x), abs(from_middle.y)) > 0.5) result.a = 0.0;
}
