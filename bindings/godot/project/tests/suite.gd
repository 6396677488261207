extends SceneTree
## Runs each method whose name starts with test_. A script's error, or one in the log that no test expects, fails it.


class Watcher:
	extends Logger
	var errors = []

	func _log_error(_function, file, line, code, rationale, _notify, _type, _backtraces):
		errors.append("%s%s (%s:%d)" % [code, rationale, file, line])


var _watcher = Watcher.new()
var _failures = 0


func _initialize():
	OS.add_logger(_watcher)
	await process_frame
	var names = get_method_list().map(func(method): return method.name).filter(func(name): return name.begins_with("test_"))
	check(not names.is_empty(), "there are tests")
	for name in names:
		print(name)
		await call(name)
		await process_frame
		for child in root.get_children():
			child.free()
		check(_watcher.errors.is_empty(), "nothing is logged: %s" % [_watcher.errors])
		_watcher.errors.clear()
	print("%d tests, %d failures" % [names.size(), _failures])
	quit(mini(_failures, 1))


func check(holds, what):
	if not holds:
		_failures += 1
		print("FAILED: ", what, " at ", get_stack().slice(1, 3).map(func(frame): return frame.line))


func same(found, wanted):
	check(found == wanted, "%s should be %s" % [str(found).left(200), str(wanted).left(200)])


## The call failed, and logged one error with these words.
func refused(result, words):
	check(not result, "the call fails")
	check(_watcher.errors.size() == 1 and words in _watcher.errors[0], "%s says: %s" % [_watcher.errors, words])
	_watcher.errors.clear()


func make(type, properties = {}):
	var node = type.new()
	if node is SwatheWorld:
		node.running = false
	for key in properties:
		node.set(key, properties[key])
	root.add_child(node)
	return node


func run(world, ticks):
	for _each in ticks:
		world.tick()
