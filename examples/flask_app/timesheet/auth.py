from flask import Blueprint, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_login import login_user, logout_user
from werkzeug.security import check_password_hash

from .extensions import login_manager
from .forms import LoginForm
from .models import users

blueprint = Blueprint("auth", __name__)
login_manager.user_loader(users.get)


@blueprint.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    form = LoginForm()
    if form.validate_on_submit():
        user = users.get(form.username.data)
        if user and check_password_hash(user.password_hash, form.password.data):
            login_user(user)
            return redirect(url_for("projects.index"))
        form.password.errors.append("Wrong username or password.")
    return render_template("login.html", form=form)


@blueprint.post("/logout")
def logout() -> ResponseReturnValue:
    logout_user()
    return redirect(url_for(".login"))
