extends Node3D
## Holds a MultiMeshInstance3D for each mesh of a SwatheWorld.

## For a mesh that has no material.
var _tinted := StandardMaterial3D.new()
## Every viewport of the tree, as keys.
var _viewports := {}


## A small pyramid that points along -Z.
static func dart() -> Mesh:
	var tip := Vector3(0, 0, -0.2)
	var rim: Array[Vector3] = [Vector3(-0.08, -0.03, 0.1), Vector3(0, 0.06, 0.1), Vector3(0.08, -0.03, 0.1)]
	var tool := SurfaceTool.new()
	tool.begin(Mesh.PRIMITIVE_TRIANGLES)
	tool.set_smooth_group(-1)
	for corner: Vector3 in [tip, rim[1], rim[0], tip, rim[2], rim[1], tip, rim[0], rim[2], rim[0], rim[1], rim[2]]:
		tool.add_vertex(corner)
	tool.generate_normals()
	return tool.commit()


func _init() -> void:
	_tinted.vertex_color_use_as_albedo = true
	_tinted.vertex_color_is_srgb = true


func _enter_tree() -> void:
	_note(get_tree().root)
	for found in get_tree().root.find_children("*", "Viewport", true, false):
		_note(found)
	get_tree().node_added.connect(_note)


func _exit_tree() -> void:
	get_tree().node_added.disconnect(_note)
	_viewports.clear()


func _note(node: Node) -> void:
	if node is Viewport:
		_viewports[node.get_instance_id()] = true


## The camera that shows this node's world, or null if there is none, or more than one view of it.
func _only_camera() -> Camera3D:
	var only: Camera3D = null
	for id: int in _viewports.keys():
		var viewport := instance_from_id(id) as Viewport
		if viewport == null or not viewport.is_inside_tree():
			_viewports.erase(id)
		elif viewport.get_camera_3d() != null and viewport.find_world_3d() == get_world_3d():
			if only != null or viewport.use_xr:
				return null
			only = viewport.get_camera_3d()
	return only


func dress(meshes: Array[Mesh]) -> void:
	while get_child_count() > meshes.size():
		get_child(-1).free()
	while get_child_count() < meshes.size():
		var instance := MultiMeshInstance3D.new()
		# Swathe interpolates, and an instance is not the same entity from one frame to the next.
		instance.physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF
		instance.multimesh = MultiMesh.new()
		instance.multimesh.transform_format = MultiMesh.TRANSFORM_3D
		add_child(instance)
	for index in meshes.size():
		var instance: MultiMeshInstance3D = get_child(index)
		var shown := meshes[index]
		var bare := range(shown.get_surface_count()).all(func(at: int) -> bool: return shown.surface_get_material(at) == null)
		instance.multimesh.mesh = shown
		if instance.material_override == null or instance.material_override == _tinted:
			instance.material_override = _tinted if bare else null


## The camera's planes in this node's space, facing outwards.
func planes(margin: float) -> Array[Plane]:
	var all: Array[Plane] = []
	var camera := _only_camera()
	if camera != null and global_basis.determinant() != 0.0:
		var inwards := global_transform.affine_inverse()
		for plane in camera.get_frustum():
			var normal := (plane.normal * global_basis).normalized()
			all.append(Plane(normal, inwards * (plane.normal * (plane.d + margin))))
	return all


func paint(packed: Array[Array], colors: bool, shadows: bool) -> void:
	for index in packed.size():
		var instance: MultiMeshInstance3D = get_child(index)
		var multimesh := instance.multimesh
		var buffer: PackedFloat32Array = packed[index][0]
		@warning_ignore("integer_division")
		var room := buffer.size() / (16 if colors else 12)
		if multimesh.instance_count != room or multimesh.use_colors != colors:
			multimesh.visible_instance_count = 0
			multimesh.instance_count = 0
			multimesh.use_colors = colors
			multimesh.instance_count = room
		if packed[index][1] > 0:
			# With a box of ours, Godot does not go through the instances for one.
			multimesh.custom_aabb = packed[index][2]
			multimesh.buffer = buffer
		multimesh.visible_instance_count = packed[index][1]
		instance.cast_shadow = (
			GeometryInstance3D.SHADOW_CASTING_SETTING_ON if shadows else GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
		)
