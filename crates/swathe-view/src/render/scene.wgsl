// Colours arrive as sRGB, are lit as linear, and leave as sRGB unless the target encodes them itself.

struct Globals {
    matrix: mat4x4f,
    shadow_matrix: mat4x4f,
    // w: the camera's distance from its focus.
    eye: vec4f,
    // w: half the view's width and height at a distance of 1, and then 1 for a top-down camera.
    right: vec4f,
    up: vec4f,
    forward: vec4f,
    // w: the haze.
    sun: vec4f,
    // The size in pixels, half the width of a line, and the side of a texel of the shadow map, or 0 for no shadows.
    screen: vec4f,
    // The sunlight, the ambient light, the sky and the horizon.
    colors: vec4u,
    ground_color: u32,
    ground: f32,
    encodes: u32,
}

struct Material {
    color: u32,
    lit: u32,
    billboard: u32,
    // Negative if there is none.
    cutoff: f32,
}

@group(0) @binding(0) var<uniform> globals: Globals;
@group(0) @binding(1) var shadow_map: texture_depth_2d;
@group(0) @binding(2) var is_lit: sampler_comparison;
@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var picture: texture_2d<f32>;
@group(1) @binding(2) var smoothly: sampler;
// Three for each skinning matrix, which is 12 floats by columns.
@group(2) @binding(0) var<storage, read> skins: array<vec4f>;

fn linear(packed: u32) -> vec4f {
    let color = unpack4x8unorm(packed).wzyx;
    let curved = pow((color.rgb + 0.055) / 1.055, vec3f(2.4));
    return vec4f(select(curved, color.rgb / 12.92, color.rgb <= vec3f(0.04045)), color.a);
}

fn encoded(color: vec3f) -> vec3f {
    if globals.encodes == 0u {
        return color;
    }
    return select(1.055 * pow(color, vec3f(1.0 / 2.4)) - 0.055, color * 12.92, color <= vec3f(0.0031308));
}

// The share of a point's colour that the haze lets through. It starts a little before the focus.
fn clearness(point: vec3f) -> f32 {
    let far = distance(point, globals.eye.xyz) / globals.eye.w;
    return exp(-globals.sun.w * max(far - 0.6, 0.0) * (1.0 - globals.forward.w));
}

// The share of the sunlight that reaches a point of a surface. Shadows fade out towards the edge of the map.
fn sunniness(point: vec3f, normal: vec3f) -> f32 {
    // Two texels off the surface, it cannot shade itself.
    let at = (globals.shadow_matrix * vec4f(point + normal * (2.0 * globals.screen.w), 1.0)).xyz;
    let strength = 1.0 - smoothstep(0.85, 1.0, max(max(abs(at.x), abs(at.y)), abs(at.z * 2.0 - 1.0)));
    if globals.screen.w == 0.0 || strength == 0.0 {
        return 1.0;
    }
    let half_texel = 0.5 / vec2f(textureDimensions(shadow_map));
    var lit = 0.0;
    for (var corner = 0u; corner < 4u; corner++) {
        let uv = at.xy * vec2f(0.5, -0.5) + 0.5 + square(corner) * half_texel;
        lit += 0.25 * textureSampleCompareLevel(shadow_map, is_lit, uv, at.z);
    }
    return mix(1.0, lit, strength);
}

struct Corner {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: u32,
    @location(4) x_axis: vec3f,
    @location(5) y_axis: vec3f,
    @location(6) z_axis: vec3f,
    @location(7) translation: vec3f,
    @location(8) tint: u32,
}

struct Surface {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(perspective, centroid) color: vec4f,
    @location(1) from_eye: vec3f,
    @location(2) normal: vec3f,
    @location(3) uv: vec2f,
    @location(4) @interpolate(perspective, centroid) clear: f32,
}

// They turn normals rightly under any scale, and flip them where a mirror flips the triangles.
fn cofactors(axes: mat3x3f) -> mat3x3f {
    return mat3x3f(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
}

@vertex
fn mesh_vertex(corner: Corner) -> Surface {
    return placed(corner);
}

const AT_REST = 0xffffffffu;

@vertex
fn skinned_vertex(
    at_rest: Corner,
    @location(9) position: vec3f,
    @location(10) normal: vec3f,
    @location(11) joints: vec4u,
    @location(12) weights: vec4f,
    @location(13) first: u32,
) -> Surface {
    var corner = at_rest;
    if first != AT_REST {
        var sum = mat3x4f();
        for (var at = 0; at < 4; at++) {
            let start = 3u * (first + joints[at]);
            sum += mat3x4f(skins[start], skins[start + 1u], skins[start + 2u]) * weights[at];
        }
        let axes = mat3x3f(sum[0].xyz, vec3f(sum[0].w, sum[1].xy), vec3f(sum[1].zw, sum[2].x));
        corner.position = axes * position + sum[2].yzw;
        corner.normal = cofactors(axes) * normal;
    }
    return placed(corner);
}

fn placed(corner: Corner) -> Surface {
    var axes = mat3x3f(corner.x_axis, corner.y_axis, corner.z_axis);
    if material.billboard != 0u {
        axes = mat3x3f(
            globals.right.xyz * length(axes[0]),
            globals.up.xyz * length(axes[1]),
            globals.forward.xyz * -length(axes[2]),
        );
    }
    let point = axes * corner.position + corner.translation;
    let normal = cofactors(axes) * corner.normal;
    return Surface(
        globals.matrix * vec4f(point, 1.0),
        linear(corner.color) * linear(corner.tint) * linear(material.color),
        point - globals.eye.xyz,
        normal / max(length(normal), 1e-30),
        corner.uv,
        clearness(point),
    );
}

fn albedo(surface: Surface) -> vec4f {
    // Textures are premultiplied.
    let texel = textureSample(picture, smoothly, surface.uv);
    var color = surface.color * vec4f(min(texel.rgb / max(texel.a, 1e-6), vec3f(1.0)), texel.a);
    color.a = select(color.a, step(material.cutoff, color.a), material.cutoff >= 0.0);
    return color;
}

// The holes of a cut-out let the sun through.
@fragment
fn caster_fragment(surface: Surface) {
    if albedo(surface).a < 0.5 {
        discard;
    }
}

fn shade(surface: Surface, front: bool) -> vec4f {
    let color = albedo(surface);
    let facet = cross(normalize(dpdy(surface.from_eye)), normalize(dpdx(surface.from_eye)));
    if material.lit == 0u {
        return color;
    }
    let given = select(-surface.normal, surface.normal, front);
    let normal = normalize(select(given, facet, dot(given, given) < 1e-6));
    let halfway = normalize(globals.sun.xyz - normalize(surface.from_eye));
    let sunny = sunniness(globals.eye.xyz + surface.from_eye, normal);
    let direct = sunny * max(dot(normal, globals.sun.xyz), 0.0) * linear(globals.colors.x).rgb;
    let around = (0.7 + 0.3 * normal.y) * linear(globals.colors.y).rgb;
    let gloss = 0.08 * pow(max(dot(normal, halfway), 1e-6), 40.0);
    return vec4f(color.rgb * (direct + around) + direct * gloss, color.a);
}

@fragment
fn mesh_fragment(surface: Surface, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let color = shade(surface, front);
    return vec4f(encoded(mix(linear(globals.colors.w).rgb, color.rgb, surface.clear)), color.a);
}

@fragment
fn glow_fragment(surface: Surface, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let color = shade(surface, front);
    return vec4f(encoded(color.rgb) * color.a * surface.clear, 0.0);
}

struct Backdrop {
    @builtin(position) clip: vec4f,
    @location(0) place: vec3f,
}

// The corners of a strip of two triangles, from -1 to 1.
fn square(index: u32) -> vec2f {
    return vec2f(vec2u(index & 1u, index >> 1u)) * 2.0 - 1.0;
}

@vertex
fn sky_vertex(@builtin(vertex_index) index: u32) -> Backdrop {
    let at = square(index);
    let across = globals.right.xyz * globals.right.w * at.x + globals.up.xyz * globals.up.w * at.y;
    return Backdrop(vec4f(at, 0.0, 1.0), globals.forward.xyz + across);
}

@fragment
fn sky_fragment(sky: Backdrop) -> @location(0) vec4f {
    let height = 1.0 - exp(-5.0 * max(normalize(sky.place).y, 0.0));
    return vec4f(encoded(mix(linear(globals.colors.w).rgb, linear(globals.colors.z).rgb, height)), 1.0);
}

fn ground_scale() -> f32 {
    return max(globals.eye.w, globals.eye.y - globals.ground);
}

@vertex
fn ground_vertex(@builtin(vertex_index) index: u32) -> Backdrop {
    let at = globals.eye.xz + square(index) * 40.0 * ground_scale();
    // A hair lower, so that what lies on it is seen.
    let point = vec3f(at.x, globals.ground - 2e-4 * globals.eye.w, at.y);
    return Backdrop(globals.matrix * vec4f(point, 1.0), point);
}

// How much of a pixel the lines through whole numbers cover. They fade before they crowd.
fn grid(at: vec2f) -> f32 {
    let pixel = fwidth(at);
    let off = abs(fract(at + 0.5) - 0.5) / (pixel * globals.screen.z * 1.3);
    let cover = (1.0 - min(off, vec2f(1.0))) * (1.0 - smoothstep(vec2f(0.01), vec2f(0.15), pixel));
    return max(cover.x, cover.y);
}

@fragment
fn ground_fragment(ground: Backdrop) -> @location(0) vec4f {
    let power = log2(ground_scale() / 6.0) / log2(10.0);
    let at = ground.place.xz / pow(10.0, floor(power));
    let lines = max(grid(at) * (1.0 - fract(power)), grid(at * 0.1));
    // In the sun it has its own colour. A shadow takes the sun's share of that away.
    let direct = max(globals.sun.y, 0.0) * linear(globals.colors.x).rgb;
    let share = direct / max(direct + linear(globals.colors.y).rgb, vec3f(1e-6));
    let light = 1.0 - share * (1.0 - sunniness(ground.place, vec3f(0.0, 1.0, 0.0)));
    let color = linear(globals.ground_color).rgb * (1.0 + 0.6 * lines) * light;
    let edge = 1.0 - smoothstep(4.0, 40.0, distance(ground.place.xz, globals.eye.xz) / ground_scale());
    return vec4f(encoded(mix(linear(globals.colors.w).rgb, color, clearness(ground.place) * edge)), 1.0);
}

struct Stroke {
    @builtin(position) clip: vec4f,
    @location(0) color: vec4f,
}

// Moves an end that is before the near plane, where z equals w, along the line and onto that plane.
fn clipped(end: vec4f, other: vec4f) -> vec4f {
    let outside = end.z - end.w;
    let inside = other.w - other.z;
    return select(end, mix(end, other, outside / (outside + inside)), outside > 0.0 && inside > 0.0);
}

@vertex
fn line_vertex(
    @builtin(vertex_index) index: u32,
    @location(0) start: vec3f,
    @location(1) end: vec3f,
    @location(2) color: u32,
) -> Stroke {
    let a = globals.matrix * vec4f(start, 1.0);
    let b = globals.matrix * vec4f(end, 1.0);
    let first = clipped(a, b);
    let last = clipped(b, a);
    let along = normalize((last.xy / last.w - first.xy / first.w) * globals.screen.xy + 1e-6);
    let at = square(index);
    let here = select(first, last, at.x > 0.0);
    let aside = vec2f(-along.y, along.x) * at.y * globals.screen.z * 2.0 / globals.screen.xy;
    // A hair nearer, so that a line on a surface is seen.
    let nearer = select(1.004, 1.00002, globals.forward.w > 0.0);
    return Stroke(vec4f(here.xy + aside * here.w, here.z * nearer, here.w), linear(color));
}

@fragment
fn line_fragment(stroke: Stroke) -> @location(0) vec4f {
    return vec4f(encoded(stroke.color.rgb), stroke.color.a);
}
