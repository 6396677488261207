// Draws the model if its ball is in view. The tint is red, green, blue and opacity in sRGB.
fn draw(axes: mat3x3f, translation: vec3f, tint: vec4f) {
    let scale = sqrt(max(max(dot(axes[0], axes[0]), dot(axes[1], axes[1])), dot(axes[2], axes[2])));
    var seen = bitcast<u32>(dot(translation, translation)) < 0x7f800000u;
    for (var side = 0; side < 6; side++) {
        seen = seen && dot(view_planes[side].normal, translation) + view_planes[side].offset >= -view_radius * scale;
    }
    if seen {
        emit(Drawn(array(axes[0], axes[1], axes[2], translation), pack4x8unorm(tint.wzyx), array(~0u, ~0u)));
    }
}

// Axes that only scale.
fn scaled(size: f32) -> mat3x3f {
    return mat3x3f(size, 0.0, 0.0, 0.0, size, 0.0, 0.0, 0.0, size);
}

// A `Color` as a tint.
fn tint_of(color: u32) -> vec4f {
    return unpack4x8unorm(color).wzyx;
}
