"""MySQL's locales: their words for months and days, and how they write a number."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from noria.values.text.text_tables import listing

DEFAULT_LOCALE = "en_US"

_INDIAN = ("en_in", "ta_in", "te_in")
_SEPARATORS = {
    locale.lower(): str.maketrans({",": thousands, ".": point})
    for thousands, point, locales in (
        (",", ".", "ar_AE ar_BH ar_DZ ar_EG ar_IN ar_IQ ar_JO ar_KW ar_LB ar_LY ar_MA ar_OM ar_QA"),
        (",", ".", "ar_SD ar_SY ar_TN ar_YE en_AU en_CA en_GB en_NZ en_PH en_US en_ZA en_ZW es_DO"),
        (",", ".", "es_GT es_HN es_MX es_NI es_PA es_PE es_PR es_SV es_US gu_IN he_IL hi_IN ja_JP"),
        (",", ".", "ko_KR ms_MY th_TH ur_PK zh_CN zh_HK zh_TW"),
        (".", ",", "be_BY da_DK de_BE de_DE de_LU es_AR es_BO es_CL es_CO es_EC es_ES es_PY es_UY"),
        (".", ",", "es_VE fo_FO hu_HU id_ID is_IS lt_LT mn_MN nb_NO no_NO ro_RO ru_UA sq_AL tr_TR"),
        (".", ",", "uk_UA vi_VN"),
        (" ", ",", "bg_BG cs_CZ es_CR et_EE fi_FI lv_LV mk_MK ru_RU sk_SK sv_FI sv_SE"),
        ("", ",", "ca_ES de_AT el_GR eu_ES fr_BE fr_CA fr_CH fr_FR fr_LU gl_ES hr_HR it_IT nl_BE"),
        ("", ",", "nl_NL pl_PL pt_BR pt_PT sl_SI"),
        ("", ".", "ar_SA sr_RS"),
        ("'", ",", "it_CH rm_CH"),
        ("'", ".", "de_CH"),
    )
    for locale in locales.split()
}
_BEFORE_PAIRS = re.compile(r"(?<=\d)(?=(?:\d\d)*\d{3}$)")


class TimeNames(NamedTuple):
    months: list[str]
    short_months: list[str]
    days: list[str]
    """From Monday."""
    short_days: list[str]


@cache
def time_names() -> dict[str, TimeNames]:
    """By locale, in the order of MySQL's numbers for them."""
    rows = listing("locales.tsv")
    return {name: TimeNames(*[words.split("|") for words in lists]) for name, *lists in rows}


def number_localizer(locale: str) -> Callable[[str], str] | None:
    """What respells a number such as 1,234.5 for the locale. None if there is no such locale."""
    name = locale.lower()
    if name in _INDIAN:
        return _in_lakhs
    separators = _SEPARATORS.get(name)
    return None if separators is None else lambda number: number.translate(separators)


def _in_lakhs(number: str) -> str:
    whole, point, fraction = number.replace(",", "").partition(".")
    return _BEFORE_PAIRS.sub(",", whole) + point + fraction
