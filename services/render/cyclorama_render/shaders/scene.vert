layout(location = 0) in vec3 vertex_position;
layout(location = 1) in vec3 vertex_normal;
layout(location = 2) in vec3 vertex_color;
layout(location = 3) in vec3 position;
layout(location = 4) in vec4 rotation;
layout(location = 5) in float scale;
layout(location = 6) in vec3 size;
layout(location = 7) in vec4 tint;  // w: 1 if lit

out vec3 front;
out vec3 back;
out vec3 haze_path;
#ifdef TEXTURED
out vec3 paint;
out vec2 spot;

// Each side gets the whole picture, the right way round for someone who faces it.
vec2 spot_on_side(vec3 p, vec3 n) {
    vec3 facing = abs(n);
    bool edge_of_slab = dot(facing, abs(p)) > 0.49 && dot(facing, size) > 4.0 * min(size.x, min(size.y, size.z));
    if (edge_of_slab) return vec2(0.0);
    if (facing.z >= max(facing.x, facing.y)) return vec2(p.x * sign(n.z), -p.y) + 0.5;
    if (facing.x >= facing.y) return vec2(-p.z * sign(n.x), -p.y) + 0.5;
    return vec2(p.x, p.z * sign(n.y)) + 0.5;
}
#endif

vec3 rotate(vec4 q, vec3 v) {
    return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}

vec3 from_srgb(vec3 c) {
    return mix(c / 12.92, pow((c + 0.055) / 1.055, vec3(2.4)), step(0.04045, c));
}

vec3 lighting(vec3 normal) {
    vec3 ambient = mix(light_from_below.rgb, light_from_above.rgb, 0.5 + 0.5 * normal.y);
    return mix(vec3(1.0), ambient + sunlight.rgb * max(dot(normal, to_sun.xyz), 0.0), tint.w);
}

// Light is worked out per vertex, for both sides, which keeps a software rasteriser usable.
void main() {
    vec3 world = position + rotate(rotation, vertex_position * size * scale);
    vec3 normal = rotate(rotation, normalize(vertex_normal / size));
    vec3 color = from_srgb(vertex_color) * tint.rgb;
#ifdef TEXTURED
    paint = color;
    spot = spot_on_side(vertex_position, vertex_normal);
    color = vec3(1.0);
#endif
    front = color * lighting(normal);
    back = color * lighting(-normal);
    haze_path = (world - eye.xyz) * display.x * tint.w;
    gl_Position = world_to_clip * vec4(world, 1.0);
}
