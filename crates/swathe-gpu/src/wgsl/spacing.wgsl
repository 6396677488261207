// Gives the cells of open space a width at which each has a few points.
//
// It goes by the median distance from a point to the nearest in a sample, which neither clusters nor strays upset.

@group(0) @binding(0) var<storage, read_write> cells: swathe_Cells;
@group(0) @binding(1) var<storage, read> loose: array<vec4u>;

var<workgroup> squares: array<f32, 256>;

fn drawn(number: u32) -> vec4u {
    let mixed = (number + 1u) * 0x9e3779b9u;
    return loose[(((mixed ^ (mixed >> 15u)) * 0x846ca68bu) >> 4u) % cells.points];
}

@compute @workgroup_size(256)
fn measure_cells(@builtin(local_invocation_index) thread: u32) {
    let sample = min(cells.points, 1024u);
    let own = drawn(thread);
    var nearest = 1e36;
    for (var number = 0u; number < sample; number++) {
        let other = drawn(256u + number);
        let offset = bitcast<vec3f>(other.xyz) - bitcast<vec3f>(own.xyz);
        if own.w != swathe_NONE && other.w != swathe_NONE && dot(offset, offset) > 1e-36 {
            nearest = min(nearest, dot(offset, offset));
        }
    }
    squares[thread] = nearest;
    workgroupBarrier();
    var rank = 0u;
    for (var other = 0u; other < 256u; other++) {
        rank += u32(squares[other] < nearest || (squares[other] == nearest && other < thread));
    }
    if rank == 128u {
        let thinned = pow(f32(sample) / f32(cells.points), 1.0 / f32(cells.axes));
        cells.scale = vec3f(1.0 / (2.5 * sqrt(nearest) * thinned));
    }
}
