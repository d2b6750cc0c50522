// It needs lighting.glsl.
vec3 sky_color(vec3 ray) {
#ifdef PANORAMA
    // The level is chosen by angle, because the texture's own coordinates jump where it wraps round.
    float texels = length(fwidth(ray)) * float(textureSize(panorama, 0).x) / (4.0 * PI);
    vec3 sky = sky_gain * textureLod(panorama, spot_in_panorama(ray), log2(texels)).rgb;
#else
    float low = lowness(ray), sunward = dot(ray, to_sun.xyz);
    float glow = 0.004 / (1.012 - sunward) + smoothstep(0.9993, 0.9996, sunward);
    vec3 sky = mix(zenith.rgb, horizon.rgb, low) + sunlight.rgb * glow * (1.0 - low * low);
#endif
    if (sky_haze > 0.0) {
        float thickness = sky_haze / max(ray.y, 0.001);
        sky = mix(haze.rgb, sky, exp(-thickness * thickness));
    }
    return sky;
}
