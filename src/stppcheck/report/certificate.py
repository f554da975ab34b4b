"""A certificate's page, badge and headline."""

from collections import Counter
from pathlib import Path

from stppcheck.conformance.certificate.record import FILE, Record, caveat
from stppcheck.reference_impl.files import write_json, write_text
from stppcheck.reference_impl.text import bias_text, shareable
from stppcheck.report.pages import render
from stppcheck.report.plots import Plot, save_figures
from stppcheck.spec.requirement import requirements

_VERDICTS = {
    "certified": "is certified",
    "not_certified": "is NOT certified",
    "error": "is NOT certified: the run met an error",
}


def headline(record: Record) -> list[str]:
    """The verdict, and then what a reader must know with it."""
    name = (record["adapter"] or {}).get("name", record["run"]["adapter"])
    counts = Counter(each["outcome"].replace("_", " ") for each in record["requirements"])
    lines = [f"{name} {_VERDICTS[record['verdict']]}", *record["reasons"]]
    lines.append("Requirements: " + ", ".join(f"{n} {outcome}" for outcome, n in counts.items()))
    if record["certified"]:
        bias, error = record["nll_bias"], record.get("nll_bias_error")
        bias = "" if bias is None else f", bias {bias_text(bias, error)}"
        profiles = ", ".join(record["profiles"]) or "none"
        lines.append(f"NLL tier: {record['tier'] or 'none'}{bias}. Profiles: {profiles}.")
        declared = record.get("declarations", {})
        lines += [f"It declares {name}: {cost}" for name, cost in declared.items()]
        if record["adapter"]["expensive"] and not declared:
            lines.append("The adapter declares itself expensive, so the checks were less sharp.")
        if record["data"] is None:
            lines.append("It was checked on its own examples, which admits it to no benchmark.")
        if unchecked := caveat(record):
            lines.append(f"Note that {unchecked}. Certify it again for that.")
    return lines


def write_certificate(folder: Path, record: Record, plots: list[Plot]) -> None:
    page = render(
        "certificate.html",
        record=shareable(record),
        headline=shareable(headline(record)),
        plots=plots,
        spec=requirements(),
    )
    write_json(folder / FILE, record)
    write_text(folder / "report.html", page)
    write_text(folder / "badge.svg", render("badge.svg", record=record))
    save_figures(plots, folder, "certificate")
