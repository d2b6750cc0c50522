#version 430 core

layout(std140, binding = 0) uniform View {
    mat4 world_to_clip;
    vec4 eye;
};

layout(std140, binding = 1) uniform Light {
    vec4 zenith;
    vec4 horizon;
    vec4 to_sun;
    vec4 sunlight;
    vec4 light_from_above;
    vec4 light_from_below;
    vec4 display;  // x: haze per metre, y: brightness
};
