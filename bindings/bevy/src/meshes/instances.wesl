// The vertex stage of every pass, for a mesh that holds many copies of a model. The entity's tag says which instances they are.

import bevy_pbr::render::{mesh_bindings::mesh, view_transformations::position_world_to_clip};
import bevy_render::color_operations::srgb_to_linear;
@if(PREPASS_PIPELINE)
import bevy_pbr::prepass::io::{Vertex, VertexOutput, decompress_vertex};
@else
import bevy_pbr::render::forward_io::{Vertex, VertexOutput, decompress_vertex};

struct Instance {
    matrix: array<f32, 12>,
    tint: u32,
    entity: array<u32, 2>,
}

@group(constants::MATERIAL_BIND_GROUP) @binding(100) var<storage, read> instances: array<Instance>;
@group(constants::MATERIAL_BIND_GROUP) @binding(101) var<uniform> counts: vec4<u32>;

@vertex
fn vertex(given: Vertex, @builtin(vertex_index) index: u32) -> VertexOutput {
    let own = decompress_vertex(given, given.instance_index);
    let copy = (index - mesh[given.instance_index].first_vertex_index) / counts.x;
    let instance = instances[mesh[given.instance_index].tag * counts.y + copy];
    let m = instance.matrix;
    let axes = mat3x3(m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8]);

    var out: VertexOutput;
    out.world_position = vec4(axes * own.position + vec3(m[9], m[10], m[11]), 1.0);
    out.position = position_world_to_clip(out.world_position.xyz);
    let tint = unpack4x8unorm(instance.tint);
    out.color = own.color * vec4(srgb_to_linear(tint.wzy), tint.x);

    // The cofactors keep a normal square to its surface at any scale.
    @if(VERTEX_NORMALS && (!PREPASS_PIPELINE || NORMAL_PREPASS_OR_DEFERRED_PREPASS))
    out.world_normal = normalize(mat3x3(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1])) * own.normal) * sign(determinant(axes));
    @if(VERTEX_TANGENTS && (!PREPASS_PIPELINE || NORMAL_PREPASS_OR_DEFERRED_PREPASS))
    out.world_tangent = vec4(normalize(axes * own.tangent.xyz), own.tangent.w * sign(determinant(axes)));
    @if(VERTEX_UVS_A)
    out.uv = own.uv;
    @if(VERTEX_UVS_B)
    out.uv_b = own.uv_b;
    @if(VERTEX_OUTPUT_INSTANCE_INDEX)
    out.instance_index = given.instance_index;
    @if(PREPASS_PIPELINE && MOTION_VECTOR_PREPASS)
    out.previous_world_position = out.world_position;
    @if(PREPASS_PIPELINE && UNCLIPPED_DEPTH_ORTHO_EMULATION) {
        out.unclipped_depth = out.position.z;
        out.position.z = min(out.position.z, 1.0);
    }
    return out;
}
