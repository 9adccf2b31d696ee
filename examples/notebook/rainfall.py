"""A chart that the person and their agent both steer. Run: marimo run examples/notebook/rainfall.py"""

# marimo writes the signatures of its cells.
# ruff: noqa: ANN001, ANN202

import marimo

app = marimo.App()


@app.cell
def _():
    from typing import Literal

    import marimo as mo

    from pywebmcp.anywidget import Tools

    # Made-up figures, in millimetres.
    RAIN = {
        "Lisbon": {"Winter": 310, "Spring": 170, "Summer": 25, "Autumn": 260},
        "Bergen": {"Winter": 740, "Spring": 440, "Summer": 490, "Autumn": 790},
    }
    get_city, set_city = mo.state("Lisbon")

    tools = Tools()

    @tools.tool
    def show_city(city: Literal["Lisbon", "Bergen"]) -> str:
        """Show a city's rainfall in the chart."""
        set_city(city)
        return f"Showing {city}."

    @tools.tool(read_only=True)
    def read_chart() -> dict[str, object]:
        """Read the city and the millimetres of rain that the chart shows."""
        return {"city": get_city(), "rain": RAIN[get_city()]}

    mo.output.replace(tools)
    return RAIN, get_city, mo, set_city


@app.cell
def _(RAIN, get_city, mo, set_city):
    picker = mo.ui.dropdown(list(RAIN), value=get_city(), on_change=set_city, allow_select_none=False, label="City")
    mo.output.replace(picker)


@app.cell
def _(RAIN, get_city, mo):
    bars = "".join(
        f'<p>{season}: {mm} mm</p><div style="width: {mm / 8}%; height: 1em; background: steelblue"></div>'
        for season, mm in RAIN[get_city()].items()
    )
    mo.vstack([mo.md(f"## Rain in {get_city()}"), mo.Html(f"<div>{bars}</div>")])


if __name__ == "__main__":
    app.run()
