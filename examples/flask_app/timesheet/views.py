from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user, login_required

from . import tools  # noqa: F401 - Importing it adds the toolsets that the template names.
from .forms import ProjectForm

blueprint = Blueprint("projects", __name__)


@blueprint.route("/", methods=["GET", "POST"])
@login_required
def index() -> ResponseReturnValue:
    form = ProjectForm()
    if form.validate_on_submit():
        current_user.hours[form.name.data] = 0
        flash(f"Added {form.name.data}.")
        return redirect(url_for(".index"))
    return render_template("index.html", form=form)
