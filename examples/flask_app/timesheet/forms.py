from flask_login import current_user
from flask_wtf import FlaskForm
from wtforms import PasswordField, StringField, ValidationError
from wtforms.validators import DataRequired, Length


class LoginForm(FlaskForm):
    username = StringField("Username", [DataRequired()])
    password = PasswordField("Password", [DataRequired()])


class ProjectForm(FlaskForm):
    name = StringField("Name", [DataRequired(), Length(max=40)], description="What the project is called.")

    def validate_name(self, field: StringField) -> None:
        if field.data in current_user.hours:
            raise ValidationError("You already have a project with this name.")
