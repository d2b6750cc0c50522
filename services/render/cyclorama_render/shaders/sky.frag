in vec3 direction;

out vec4 color;

void main() {
    vec3 ray = normalize(direction);
    float low = 1.0 - max(ray.y, 0.0);
    low *= low;
    low *= low;
    float sunward = dot(ray, to_sun.xyz);
    float glow = 0.004 / (1.012 - sunward) + smoothstep(0.9993, 0.9996, sunward);
    vec3 sky = mix(zenith.rgb, horizon.rgb, low) + sunlight.rgb * glow * (1.0 - low * low);
    color = vec4(sky * display.y, 1.0);
}
