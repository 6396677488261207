extends RefCounted
## Finds the cells of a grid that physics bodies stand in. It halves the grid until a part is empty, so its time goes
## with the obstacles and not with the area.

## How far above a cell the top of a solid can be.
const SKY := 1000.0
## A body that only touches the side of a cell does not block it.
const SLACK := 0.02

var _corner: Transform3D
var _cell: Vector3
var _cells: Vector2i
var _costs := PackedByteArray()
var _space: PhysicsDirectSpaceState3D
var _box := BoxShape3D.new()
var _query := PhysicsShapeQueryParameters3D.new()
var _ray := PhysicsRayQueryParameters3D.new()


func _init(corner: Transform3D, cell: Vector3, cells: Vector2i) -> void:
	_corner = corner
	_cell = cell
	_cells = cells


## Returns 0 for each blocked cell, and 1 for each open one. With a mask, call it in a physics frame.
func scan(world: World3D, mask: int) -> PackedByteArray:
	_costs.resize(_cells.x * _cells.y)
	_costs.fill(1)
	if mask != 0:
		_space = world.direct_space_state
		_query.shape = _box
		_query.collision_mask = mask
		_ray.collision_mask = mask
		_ray.hit_back_faces = false
		_visit(Rect2i(Vector2i.ZERO, _cells))
	return _costs


func _visit(part: Rect2i) -> void:
	var extent := Vector3(part.size.x, 1, part.size.y) * _cell
	var middle := _corner.translated_local(Vector3(part.position.x, 0, part.position.y) * _cell + extent / 2)
	_box.size = (extent - Vector3(SLACK, 0, SLACK) * _cell) * _corner.basis.get_scale().abs()
	_query.transform = middle.orthonormalized()
	if not _touches() and not _is_enclosed(middle):
		return
	if part.size == Vector2i.ONE:
		_costs[part.position.y * _cells.x + part.position.x] = 0
	else:
		var axis := part.size.max_axis_index()
		var first := part
		var second := part
		first.size[axis] >>= 1
		second.position[axis] += first.size[axis]
		second.size[axis] -= first.size[axis]
		_visit(first)
		_visit(second)


func _touches() -> bool:
	var hits := _space.intersect_shape(_query, 1)
	while not hits.is_empty() and (hits[0].collider is CharacterBody3D or hits[0].collider is RigidBody3D):
		var movers := _query.exclude
		movers.append(hits[0].rid)
		_query.exclude = movers
		_ray.exclude = movers
		hits = _space.intersect_shape(_query, 1)
	return not hits.is_empty()


## A shape of triangles is hollow to queries, and a box that is mostly behind a face does not touch it. A point is in
## such a shape if the first face above it looks up.
func _is_enclosed(at: Transform3D) -> bool:
	var up := at.basis.y.normalized()
	_ray.from = at.origin
	_ray.to = at.origin + up * SKY
	var ceiling := _space.intersect_ray(_ray)
	_ray.from = ceiling.position - up * 0.01 if ceiling else _ray.to
	_ray.to = at.origin
	return not _space.intersect_ray(_ray).is_empty()
