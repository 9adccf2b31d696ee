from flask_login import LoginManager
from flask_wtf import CSRFProtect

from pywebmcp.flask import WebMCP

csrf = CSRFProtect()
login_manager = LoginManager()
login_manager.login_view = "auth.login"
webmcp = WebMCP()
