"""A model that follows a script."""

from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel


class Script:
    """Each turn is a call, as `(name, arguments)`, or a list of calls. After the last, it says that it is done."""

    def __init__(self, *turns):
        self.turns = list(turns)
        self.offered, self.messages = [], []
        self.model = FunctionModel(self.respond)

    def respond(self, messages, info):
        self.offered.append({tool.name: tool for tool in info.function_tools})
        self.messages = messages
        if not self.turns:
            return ModelResponse([TextPart("Finished.")])
        turn = self.turns.pop(0)
        return ModelResponse([ToolCallPart(*call) for call in (turn if isinstance(turn, list) else [turn])])

    @property
    def heard(self):
        parts = [part for message in self.messages for part in message.parts if isinstance(part, ToolReturnPart)]
        return [(part.outcome, part.content) for part in parts]
