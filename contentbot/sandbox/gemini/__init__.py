from .prompt import Prompt
from .service import Gemini

__all__ = ["Gemini", "Prompt"]
