// The vertex stage for Bevy's own sprite fragments. Each instance is a strip of four corners.

import bevy_render::color_operations::srgb_to_linear;
import bevy_sprite_render::render::sprite_view_bindings::view;

struct Instance {
    @location(0) pose: vec3<f32>,
    @location(1) size: vec2<f32>,
    @location(2) corners: vec4<f32>,
    @location(3) layer: f32,
    // The bytes of 0xRRGGBBAA, so the opacity comes first.
    @location(4) tint: vec4<f32>,
}

struct Corner {
    @builtin(position) clip_position: vec4<f32>,
    @location(0) uv: vec2<f32>,
    @location(1) @interpolate(flat) color: vec4<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, sprite: Instance) -> Corner {
    let share = vec2(f32(index % 2u), f32(index / 2u));
    let pose = sprite.pose;
    let arm = vec2(share.x - 0.5, 0.5 - share.y) * sprite.size;
    let place = pose.xy + arm * cos(pose.z) + vec2(-arm.y, arm.x) * sin(pose.z);
    return Corner(
        view.clip_from_world * vec4(place, sprite.layer, 1.0),
        mix(sprite.corners.xy, sprite.corners.zw, share),
        vec4(srgb_to_linear(sprite.tint.wzy), sprite.tint.x),
    );
}
