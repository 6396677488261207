"""What joins a model to `_widget.js`."""

from pathlib import Path
from typing import Any

import anywidget
import traitlets


class Widget(anywidget.AnyWidget):
    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    _css = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
    sliders = traitlets.Dict().tag(sync=True)
    frame = traitlets.Dict().tag(sync=True)

    def __init__(self, model: Any) -> None:
        sliders = {name: [str(value) for value in values] for name, values in model.choices.items()}
        super().__init__(sliders=sliders, frame=model.frame({}) | {"number": 0})
        self._model = model
        self.on_msg(self._answer)

    def _answer(self, _: object, message: dict[str, Any], buffers: object) -> None:
        self.frame = self._model.frame(message) | {"number": self.frame["number"] + 1}

    @property
    def world(self) -> Any:
        """The world, at the tick that is shown."""
        return self._model.timeline.world

    def __repr__(self) -> str:
        return f"<a widget of the {repr(self.world).splitlines()[0]}>"
