"""The words that dates are written with, in lower case."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

_Key = TypeVar("_Key")

# Dates in other languages are translated first, which costs a large import.
KNOWN_LANGUAGES = frozenset("en de fr es it pt nl sv da no nb nn fi pl cs ru uk tr id ms vi ko ja zh".split())  # noqa: SIM905


def _by_word(spellings: Mapping[_Key, str]) -> dict[str, _Key]:
    return {word.replace("_", " "): key for key, words in spellings.items() for word in words.split()}


def any_of(words: Iterable[str]) -> str:
    """An expression for any of these words, the longest first."""
    return "|".join(sorted(words, key=len, reverse=True))


MONTHS = _by_word(
    {
        1: "january jan januar jänner jän janvier janv enero ene gennaio gen janeiro januari tammikuuta"
        " stycznia sty ledna января январь янв січня ocak oca",
        2: "february feb februar feber février fevrier févr fév febrero febbraio fevereiro fev februari"
        " helmikuuta lutego lut února февраля февраль фев лютого şubat şub",
        3: "march mar märz maerz mär mrz mars marzo março maart mrt marts maaliskuuta marca března"
        " марта март мар березня mart maret mac",
        4: "april apr avril avr abril abr aprile huhtikuuta kwietnia kwi dubna апреля апрель апр квітня"
        " nisan nis",
        5: "may mai mayo maggio mag maio mei maj toukokuuta maja května мая май травня mayıs mayis",
        6: "june jun juni juin junio giugno giu junho kesäkuuta czerwca cze června июня июнь июн червня"
        " haziran haz",
        7: "july jul juli juillet juil julio luglio lug julho heinäkuuta lipca lip července июля июль июл"
        " липня temmuz tem julai",
        8: "august aug août aout agosto ago augustus augusti elokuuta sierpnia sie srpna августа август авг"
        " серпня ağustos ağu agustus agu ogos",
        9: "september sep sept septembre septiembre setiembre settembre set setembro syyskuuta września wrz"
        " září сентября сентябрь сент сен вересня eylül eyl",
        10: "october oct oktober okt octobre octubre ottobre ott outubro out lokakuuta października paź"
        " října октября октябрь окт жовтня ekim eki",
        11: "november nov novembre noviembre novembro marraskuuta listopada lis listopadu ноября ноябрь"
        " нояб ноя листопада kasım kasim kas",
        12: "december dec dezember dez décembre decembre déc diciembre dic dicembre dezembro desember des"
        " joulukuuta grudnia gru prosince декабря декабрь дек грудня aralık aralik ara disember dis",
    }
)
# Everyday words as well: "5 ago" and "3 out" are dates only with a year.
DOUBTFUL_MONTHS = frozenset({"ago", "out", "set", "des", "dis", "sie", "gen", "mag", "mac", "lip", "tem"})

UNITS = _by_word(
    {
        "seconds": "s sec secs second seconds sekunde sekunden seconde secondes segundo segundos secondo"
        " secondi seconden sekund sekunder sekundy sekuntia секунд секунды секунду saniye"
        " detik giây 초 秒 秒钟",
        "minutes": "m min mins minute minutes minuten minuto minutos minuti minuut minut minuter minutter"
        " minutt minuty minutę minutami minutou minuuttia минут минуты минуту мин хвилин хвилини хвилину"
        " dakika dk menit minit phút 분 分 分钟 分鐘",
        "hours": "h hr hrs hour hours stunde stunden std heure heures hora horas ora ore uur timme timmar"
        " time timer tuntia tunti godzin godziny godzinę godz hodinami hodinou час часа часов годин години"
        " годину saat jam giờ 시간 時間 小时 小時",
        "days": "d day days tag tagen jour jours día días dia dias giorno giorni dag dagen dagar dage dager"
        " päivää dni dzień dny dnem день дня дней дні днів gün hari ngày 일 日 天",
        "weeks": "w wk wks week weeks woche wochen semaine semaines semana semanas settimana settimane weken"
        " vecka veckor uge uger uke uker viikkoa tydzień tygodnie tygodni týdny неделю недели недель"
        " тиждень тижні hafta minggu tuần 주 주일 週間 周 週 星期",
        "months": "mo month months monat monaten mois mes meses mês mese mesi maand maanden månad månader"
        " måned måneder kuukautta miesiąc miesiące miesięcy měsíci месяц месяца месяцев місяць місяці ay"
        " bulan tháng 개월 달 ヶ月 か月 カ月 ヵ月 个月 個月",
        "years": "y yr yrs year years jahr jahren an ans año años ano anos anno anni jaar år vuotta rok lata"
        " lat lety год года лет рік роки років yıl tahun năm 년 年",
    }
)
AMOUNTS = _by_word(
    {
        0.5: "half_an half_a einer_halben 半 반",
        1.0: "a an one einer einem un une una uno um uma een en ett 한 一",
        2.0: "two 두 两 兩",
        3.0: "three 세",
    }
)
AGO_BEFORE = ("vor", "il y a", "hace", "há", "před")
AGO_AFTER = (
    *("ago", "fa", "atrás", "geleden", "sedan", "siden", "sitten", "temu", "назад", "тому", "önce"),
    *("yang lalu", "lalu", "trước", "전", "前", "以前", "之前"),
)

JUST_NOW = (
    *("just now", "moments ago", "a moment ago", "seconds ago", "gerade eben", "soeben", "à l['’]instant"),
    *("ahora mismo", "только что", "방금", "조금 전", "たった今", "刚刚", "剛剛"),
)
DAYS_BACK = _by_word(
    {
        0: "today heute aujourd'hui aujourd’hui hoy oggi hoje vandaag idag i_dag tänään dzisiaj dziś dnes"
        " сегодня сьогодні bugün hari_ini hôm_nay 오늘 今日 本日 今天",
        1: "yesterday gestern hier ayer ieri ontem gisteren igår i_går eilen wczoraj včera вчера вчора dün"
        " kemarin hôm_qua 어제 하루_전 昨日 昨天",
        2: "vorgestern avant-hier anteayer eergisteren позавчера 그제 그저께 이틀_전 一昨日 前天",
        3: "사흘_전",
        7: "last_week 지난주 일주일_전 先週",
    }
)

MORNING = ("오전", "새벽", "아침", "午前", "上午", "凌晨", "早上")
AFTERNOON = ("오후", "저녁", "밤", "낮", "午後", "下午", "晚上", "中午")

PUBLISHED_LABELS = (
    "publi|posted|created|veröffentlicht|erstellt|pubblicat|opublikowan|опубликован"
    "|입력|등록|승인|작성|발행|게시|게재|송고|배포|公開|配信|掲載|投稿|发布|發布|發佈|发表"
)
MODIFIED_LABELS = (
    "updat|modifi|edited|revised|aktuali|geändert|mise? à jour|actualiza|atualiza|aggiorna|bijgewerkt"
    "|uppdater|op+dater|päivitetty|обновл|güncelle|수정|업데이트|갱신|편집|更新|修改"
)

# The year before each era's first.
ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "民國": 1911, "民国": 1911}

# Where a name has several meanings, the site's own zone is tried first.
ZONE_HOURS = _by_word(
    {
        -10.0: "HST",
        -9.0: "AKST",
        -8.0: "PST AKDT",
        -7.0: "MST PDT",
        -6.0: "CST MDT",
        -5.0: "EST CDT",
        -4.0: "EDT AST",
        -3.0: "ADT BRT ART",
        0.0: "UTC UT GMT WET Z",
        1.0: "CET MEZ BST WEST WAT",
        2.0: "CEST MESZ EET SAST CAT",
        3.0: "EEST MSK МСК EAT TRT IDT",
        4.0: "GST",
        5.0: "PKT",
        5.5: "IST",
        7.0: "WIB ICT",
        8.0: "HKT SGT MYT PHT AWST WITA 北京时间",
        9.0: "KST JST WIT 한국시간 한국_시간 日本時間",
        9.5: "ACST",
        10.0: "AEST",
        10.5: "ACDT",
        11.0: "AEDT",
        12.0: "NZST",
        13.0: "NZDT",
    }
)
# These name a place, so they follow its summer time.
ZONE_PLACES = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}
