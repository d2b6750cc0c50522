// Finds the head as the topmost thing before the backdrop: it is as wide as that gets above the neck.

#include "srgb.glsl"
#include "chroma.glsl"
#include "keying.glsl"

#define CELLS 128
const float NARROWEST = 3.0;  // cells, below which it is noise
const int WIDEST_HOLE = 3;    // cells of a face that may be like the backdrop
const float TALLNESS = 1.4;   // a head's height over its width

layout(local_size_x = CELLS) in;
layout(binding = 0) uniform sampler2D picture;
layout(binding = 0, rgba32f) writeonly uniform image2D found;

shared vec2 runs[CELLS];  // the length and the middle of each row's longest run, in cells

vec2 longest_run(int row) {
    vec2 longest = vec2(0.0), run = vec2(0.0);
    int last = -CELLS;
    for (int column = 0; column < CELLS; column++) {
        vec2 spot = cropped((vec2(column, row) + 0.5) / CELLS);
        float share = matte(picture, spot, to_srgb(textureLod(picture, spot, 0.0).rgb));
        if (share < 0.1) continue;
        int hole = column - last - 1;
        bool goes_on = hole == 0 || (hole <= WIDEST_HOLE && run.x >= 2.0);
        run = goes_on ? run + hole * vec2(1.0, column - hole / 2.0) : vec2(0.0);
        run += share * vec2(1.0, column + 0.5);
        last = column;
        if (run.x > longest.x) longest = run;
    }
    return vec2(longest.x, longest.y / max(longest.x, 1e-6));
}

void main() {
    runs[gl_LocalInvocationIndex] = longest_run(int(gl_LocalInvocationIndex));
    barrier();
    if (gl_LocalInvocationIndex > 0u) return;

    vec2 pixels = vec2(textureSize(picture, 0)) * mixing[0].zw, widest = vec2(0.0);
    float rows_per_column = pixels.x / pixels.y;
    int top = 0;
    while (top < CELLS - 3 && min(runs[top].x, min(runs[top + 1].x, runs[top + 2].x)) < NARROWEST) top++;
    for (int row = top; row < CELLS && row - top <= 0.8 * widest.x * rows_per_column; row++) {
        if (runs[row].x > widest.x) widest = runs[row];
    }
    vec2 corner = vec2(widest.y - widest.x / 2.0, top), size = widest.x * vec2(1.0, TALLNESS * rows_per_column);
    vec4 head = vec4(cropped(corner / CELLS), size / CELLS * mixing[0].zw);
#ifdef DIFFERENCE
    head += vec4(1.0, 1.0, -2.0, -2.0 * TALLNESS) / textureSize(picture, 0).xyxy;  // that matte is a pixel too wide
#endif
    imageStore(found, ivec2(0), top < CELLS - 3 ? head : vec4(0.0));
}
