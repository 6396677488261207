extends RefCounted
## Swathe's rules for boids in GDScript alone, with its kind of grid: cells as wide as the radius, a counting sort, and
## packed copies of the points. Each tick also fills a MultiMesh's buffer.

const SPACING := 0.7 * 0.7
const SEPARATION := 16.0 / SPACING
const ALIGNMENT := 1.25
const COHESION := 16.0
const MIN_SPEED := 1.5
const MAX_SPEED := 3.0

var positions: PackedVector3Array
var velocities: PackedVector3Array

var _size: float
var _multimesh := MultiMesh.new()
var _buffer := PackedFloat32Array()


func _init(from: PackedVector3Array, moving: PackedVector3Array, size: float) -> void:
	positions = from.duplicate()
	velocities = moving.duplicate()
	_size = size
	_multimesh.transform_format = MultiMesh.TRANSFORM_3D
	_multimesh.custom_aabb = AABB(Vector3.ONE * size * -0.5, Vector3.ONE * size)
	_multimesh.instance_count = from.size()
	_buffer.resize(from.size() * 12)


func tick(dt: float) -> void:
	var count := positions.size()
	var size := _size
	var side := int(size)
	var half := Vector3.ONE * size * 0.5
	var starts := PackedInt32Array()
	var cells := PackedInt32Array()
	var order := PackedInt32Array()
	var places := PackedVector3Array()
	var speeds := PackedVector3Array()
	starts.resize(side * side * side + 2)
	for array: Variant in [cells, order, places, speeds]:
		array.resize(count)
	for boid in count:
		var cell := Vector3i((positions[boid] + half) * (side / size)).clampi(0, side - 1)
		cells[boid] = (cell.z * side + cell.y) * side + cell.x
		starts[cells[boid] + 2] += 1
	for cell in range(1, starts.size()):
		starts[cell] += starts[cell - 1]
	for boid in count:
		var slot := starts[cells[boid] + 1]
		starts[cells[boid] + 1] = slot + 1
		order[slot] = boid
		places[slot] = positions[boid]
		speeds[slot] = velocities[boid]

	for cell in side * side * side:
		if starts[cell] == starts[cell + 1]:
			continue
		var runs := _runs(cell, side, starts)
		var bounds: PackedInt32Array = runs[0]
		var laps: PackedVector3Array = runs[1]
		for slot in range(starts[cell], starts[cell + 1]):
			# The boid finds itself too, so it starts by taking itself out.
			var velocity := speeds[slot]
			var near := -1.0
			var offsets := Vector3.ZERO
			var others := -velocity
			var push := Vector3.ZERO
			for run in laps.size():
				var from := places[slot] - laps[run]
				for other in range(bounds[run * 2], bounds[run * 2 + 1]):
					if from.distance_squared_to(places[other]) <= 1.0:
						var offset := places[other] - from
						near += 1.0
						offsets += offset
						others += speeds[other]
						push += offset * maxf(SPACING - offset.length_squared(), 0.0)
			if near > 0.0:
				velocity += (offsets * (COHESION / near) + (others / near - velocity) * ALIGNMENT - push * SEPARATION) * dt
			var speed := velocity.length()
			velocity *= clampf(speed, MIN_SPEED, MAX_SPEED) / speed
			velocities[order[slot]] = velocity
			positions[order[slot]] = (places[slot] + velocity * dt + half).posmod(size) - half


func draw() -> void:
	var buffer := _buffer
	for boid in positions.size():
		var basis := Basis.looking_at(velocities[boid])
		var origin := positions[boid]
		for row in 3:
			var at := boid * 12 + row * 4
			buffer[at] = basis.x[row]
			buffer[at + 1] = basis.y[row]
			buffer[at + 2] = basis.z[row]
			buffer[at + 3] = origin[row]
	_multimesh.buffer = buffer


## The runs of points around a cell: where each starts and ends, and how far it is moved by wrapping.
@warning_ignore("integer_division")
func _runs(cell: int, side: int, starts: PackedInt32Array) -> Array:
	var x := cell % side
	var y := cell / side % side
	var z := cell / side / side
	var bounds := PackedInt32Array()
	var laps := PackedVector3Array()
	for k in range(z - 1, z + 2):
		for j in range(y - 1, y + 2):
			var line := (posmod(k, side) * side + posmod(j, side)) * side
			var lap := Vector3(0, j - posmod(j, side), k - posmod(k, side)) * (_size / side)
			bounds.append(starts[line + maxi(x - 1, 0)])
			bounds.append(starts[line + mini(x + 2, side)])
			laps.append(lap)
			if x == 0 or x == side - 1:
				bounds.append(starts[line + side - 1 - x])
				bounds.append(starts[line + side - x])
				laps.append(lap + Vector3(-_size if x == 0 else _size, 0, 0))
	return [bounds, laps]
