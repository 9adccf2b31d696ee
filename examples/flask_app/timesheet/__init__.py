import secrets

from flask import Flask

from . import auth, views
from .extensions import csrf, login_manager, webmcp


def create_app() -> Flask:
    app = Flask(__name__)
    app.secret_key = secrets.token_hex()  # Sessions need not outlive the data, which is in memory.
    csrf.init_app(app)
    login_manager.init_app(app)
    webmcp.init_app(app, inspector=True)
    app.register_blueprint(auth.blueprint)
    app.register_blueprint(views.blueprint)
    return app
