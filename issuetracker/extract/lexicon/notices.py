"""What challenges, consent walls and error pages say, in many languages.

Each expression must match a whole heading or sentence, in lower case and without its final stop. A headline
that merely holds the words, such as "Access denied to flood victims", matches none.
"""

from dataclasses import dataclass

from issuetracker.domain.failures import Code


@dataclass(frozen=True, slots=True)
class Notice:
    name: str
    code: Code
    headings: tuple[str, ...]  # Too plain to mean anything outside a title.
    sentences: tuple[str, ...] = ()  # Telling wherever they stand.


# An apology or a status number before the phrase.
LEAD_IN = (
    r"(?:(?:o+ps|whoops|ups|uh[- ]oh|(?:we(?:'re| are) )?sorry|hmm+|(?:http )?error|erreur|fehler|errore?"
    r"|ошибка|désolé|lo sentimos|죄송합니다|죄송하지만|申し訳(?:ございません|ありません)が?|很?抱歉|对不起"
    r"|對不起"
    r"|извините|к сожалению|\(?[45][0-2]\d\)?)[\s,.:;!，、–—-]*(?:but )?){0,3}"
)

_THING = r"(?:web ?page|page|article|story|post|content|product|item|url|file|resource|document)"
_WANTED = (
    r"(?: (?:that )?you(?:'re|'ve| are| were| have)? (?:looking for|requested|trying to \w+|tried to \w+))?"
)
_KOREAN_THING = r"(?:웹 ?페이지|페이지|기사|뉴스|게시물|게시글|글|상품|콘텐츠|컨텐츠|문서|주소|파일|url)"
_KOREAN_WANTED = (
    r"(?:(?:.{0,80}(?:되어|되었거나,?) )?(?:요청하신|요청한|찾으시는|찾으시려는|찾고 계신|원하시는|해당|이"
    r"|선택하신) ?)?"
)

CHALLENGE = Notice(
    "a challenge page",
    Code.ACCESS_BLOCKED,
    headings=(
        r"just a moment|one moment,? please|attention required|one more step|security (?:check|verification)",
        r"(?:robot|bot|browser) (?:check|verification|challenge)|human verification"
        r"|(?:re|h)?captcha(?: \w+)?",
        r"ddos-guard|vercel security checkpoint|client challenge|challenge validation|robot or human",
        r"잠시만 기다리십시오|보안 ?(?:확인|인증|문자 ?입력)|자동 ?입력 ?방지(?: ?문자)?"
        r"|しばらくお待ちください",
        r"请稍候|請稍候|安全验证|安全驗證|人机验证|访问验证|验证码|nur einen moment|einen moment bitte"
        r"|un instant",
        r"un momento|um momento|один момент|проверка браузера|even geduld|bir dakika lütfen",
    ),
    sentences=(
        r"checking (?:your browser|if the site connection is secure).{0,80}|pardon our interruption",
        r"(?:please )?(?:verify(?:ing)?|confirm|prove)(?: that)? you(?:'re| are) "
        r"(?:(?:a )?human|not a (?:ro)?bot).{0,60}",
        r"are you a (?:robot|human|bot)|making sure you're not a bot"
        r"|enable javascript and cookies to continue",
        r"please complete the security check.{0,60}|press (?:&|and) hold to confirm.{0,50}",
        r"(?:our systems|we)(?: have|'ve) detected unusual (?:traffic|activity).{0,60}",
        r"please enable js and disable any ad blocker|보안 ?(?:확인|인증)을 (?:완료|진행)해 ?주세요",
        r"(?:로봇이 아님을|사람인지) (?:확인|증명).{0,20}|로봇이 아닙니다"
        r"|.{0,20}자동 ?입력 ?방지.{0,20}입력.{0,10}",
        r"(?:私は)?ロボットでは(?:ありません|ないことを.{0,20})|人間であることを確認.{0,15}"
        r"|请完成(?:安全|人机|下方)?验证.{0,15}",
        r"(?:bitte )?bestätigen sie, dass sie (?:ein mensch|kein roboter) sind"
        r"|sind sie ein (?:mensch|roboter)",
        r"(?:veuillez )?(?:vérifie[rz]|confirme[rz]) que vous (?:êtes (?:un )?humain|n'êtes pas un robot)",
        r"verifi(?:ca|que) que (?:eres|usted es) (?:un )?(?:ser )?humano|(?:подтвердите, что )?вы не робот",
    ),
)

REFUSAL = Notice(
    "a refusal",
    Code.ACCESS_BLOCKED,
    headings=(
        r"access (?:is )?(?:denied|blocked|forbidden|restricted)|forbidden|unauthori[sz]ed|40[13]",
        r"request (?:rejected|blocked|unsuccessful)|(?:접근|접속) ?(?:거부|차단|제한)(?: 안내)?"
        r"|アクセス(?:拒否|制限)",
        r"拒绝访问|禁止访问|访问(?:被拒绝|受限)|zugriff verweigert|accès (?:refusé|interdit)|acceso denegado",
        r"acesso negado|accesso negato|доступ (?:запрещ[её]н|ограничен)|toegang geweigerd",
    ),
    sentences=(
        r"you(?:'ve| have) been blocked"
        r"|access to this (?:page|site|website) (?:has been|is) (?:denied|blocked)",
        r"you (?:don't|do not) have permission to access .{0,200}|the requested url was rejected",
        r".{0,40}(?:접근|접속)이 (?:일시적으로 )?(?:차단|거부|제한)(?:되었|됐)습니다|접근 ?권한이 없습니다",
        r"비정상적인 (?:접근|접속|요청|트래픽)(?:입니다|이 (?:감지|탐지)되었습니다)"
        r"|アクセスが(?:拒否|制限|ブロック)されました",
    ),
)

NOT_FOUND = Notice(
    'a "not found" page',
    Code.NOT_FOUND,
    headings=(
        rf"(?:{_THING} )?not found(?: ?[(:-]? ?(?:error )?404\)?)?|404(?: error| page| 에러| 오류|エラー"
        rf"|错误)?|nothing found",
        rf"{_THING} (?:unavailable|not available|removed|deleted)|no such {_THING}",
        rf"{_KOREAN_THING} ?없음|nicht gefunden|introuvable|no encontrad[oa]|не найдено",
    ),
    sentences=(
        rf"(?:it (?:seems|looks like) )?(?:the |this |that )?(?:requested )?{_THING}{_WANTED}(?: \S*/\S*)?"
        r" (?:(?:was |is )?not found|(?:can(?:not|'t| not)|could(?: not|n't)) be found|does(?: not|n't) exist"
        r"|no longer exists|is no longer available"
        r"|(?:has been|was|m(?:ay|ight) have been) (?:removed|deleted))"
        r"(?:,? (?:or|on this|anymore|had its).{0,80})?",
        rf"(?:it (?:seems|looks like) )?we (?:can(?:not|'t)|could(?: not|n't)|(?:are|were) unable to)"
        rf"(?: seem to)? find"
        rf" (?:(?:the|this|that) {_THING}|what){_WANTED}|it looks like nothing was found at this location",
        rf"{_KOREAN_WANTED}{_KOREAN_THING}(?: ?정보)?(?:[을를이가은는] ?| )"
        r"(?:찾을 수가? 없(?:습니다|음|어요)|(?:.{0,20}거나,? .{0,20})?(?:존재하지 않습니다|삭제되었습니다))",
        rf"{_KOREAN_WANTED}(?:{_KOREAN_THING}[은는] )?(?:.{{0,20}}거나,? )?"
        rf"(?:존재하지 ?않는|삭제된|없는) {_KOREAN_THING} ?(?:입니다)?",
        r"(?:お探しの|ご?指定(?:された|の)|この|該当(?:する|の))?(?:ページ|記事|商品|url|ファイル)"
        r"(?:または.{1,6})?[がはを]、?"
        r"(?:見つかりません|存在しません|見つけることができません|削除されました)(?:でした)?",
        r"(?:[您你]所?要?(?:访问|訪問|查找|请求|查看)的|该|此)?(?:页面|网页|文章|内容|商品|頁面|網頁)"
        r"(?:不存在|未找到|没有?找到|找不到|已被?[删刪]除|不见了)(?:或.{0,12})?"
        r"|(?:找不到|未找到|无法找到)[该此]?(?:页面|网页|頁面|網頁)",
        r"(?:die |diese |der )?(?:\w+te |von ihnen \w+ )?(?:seite|artikel) "
        r"(?:(?:wurde |konnte )?(?:leider )?nicht gefunden(?: werden)?"
        r"|existiert (?:leider )?nicht(?: mehr)?)",
        r"(?:la |cette )?page (?:demandée |que vous (?:re)?cherchez )?"
        r"(?:(?:est )?introuvable|non trouvée|n'existe (?:pas|plus))",
        r"(?:la |a |esta )?p[aá]gina (?:que \w+ |solicitada )?"
        r"(?:no (?:encontrada|existe)|não (?:foi )?encontrada|não existe"
        r"|non trovata|non esiste|niet gevonden)|no se (?:ha encontrado|encontró|encuentra) la página",
        r"(?:запрашиваемая |такая )?страница не (?:найдена|существует)|сторінку не знайдено"
        r"|nie znaleziono strony",
        r"strona nie (?:została znaleziona|istnieje)|stránka nenalezena"
        r"|sidan (?:kunde inte hittas|hittades inte)",
        r"siden (?:ble ikke funnet|blev ikke fundet|finnes ikke)|sivua ei löy(?:dy|tynyt)|sayfa bulunamadı",
        r"halaman tidak ditemukan|không tìm thấy trang|ไม่พบหน้า.{0,20}|الصفحة غير موجودة|पेज नहीं मिला",
    ),
)

OUTAGE = Notice(
    "an error page",
    Code.UPSTREAM_ERROR,
    headings=(
        r"internal server error|(?:server|database|runtime) error|bad gateway|gateway time-?out|50[0234]",
        r"service (?:temporarily )?unavailable|(?:(?:site|website) )?(?:is )?(?:under|down for) maintenance",
        r"(?:서비스|시스템|서버|사이트|홈페이지) ?점검 ?중(?:입니다)?|メンテナンス中(?:です)?"
        r"|(?:系统|网站)维护中|wartungsarbeiten",
    ),
    sentences=(
        r"error establishing a database connection|briefly unavailable for scheduled maintenance",
        r"일시적인 (?:오류|장애)가 발생(?:했|하였)습니다",
    ),
)

THROTTLE = Notice("a rate-limit page", Code.RATE_LIMITED, (r"too many requests|rate limit(?:ed| exceeded)",))

CONSENT = Notice(
    "a consent wall",
    Code.ACCESS_BLOCKED,
    headings=(
        r"before you continue(?: to .{1,40})?|we (?:value|care about|respect) your privacy"
        r"|your privacy(?: choices| matters)?",
        r"(?:cookie|privacy) (?:consent|wall|gate|settings|preferences|choices|notice)"
        r"|(?:cookie )?consent(?: required)?",
        r"(?:we use|this (?:web)?site uses) cookies"
        r"|bevor (?:sie|du) (?:zu .{1,30} )?(?:weitergeh|fortf[aä]hr)(?:en|st)",
        r"(?:cookie|datenschutz)-?(?:einstellungen|zustimmung|einwilligung)|wir (?:verwenden|nutzen) cookies",
        r"avant (?:de continuer|d'accéder à .{1,30})|antes de (?:continuar|ir a .{1,30})"
        r"|prima di continuare.{0,30}",
        r"voordat je verdergaat.{0,30}|.{0,20}(?:계속하기|이동하기) 전에"
        r"|쿠키 ?(?:사용 ?)?(?:동의|설정)(?: 안내)?",
        r"개인정보 ?(?:수집 ?(?:및 ?)?)?(?:이용 ?)?동의|.{0,20}(?:に移動する|続行する)前に"
        r"|cookie ?の(?:使用|利用)について",
    ),
)

LOGIN = Notice(
    "a login wall",
    Code.ACCESS_BLOCKED,
    headings=(
        r"(?:please )?(?:log|sign) ?in(?: required| to continue)?"
        r"|(?:회원 ?)?로그인(?:이 필요(?:합니다|한 (?:서비스|페이지)입니다))?",
        r"ログイン|登录|anmelden|connexion|iniciar sesión",
    ),
)

# Words of a paragraph that asks for consent, of the site speaking in it, and of the button that gives it.
CONSENT_WORDS = (
    r"cookie|consent|privacy|personali[sz]|personal data|partner|tracking|datenschutz|einwilligung|zustimm"
    r"|données|partenaires|privacidad|쿠키|개인정보|동의|クッキー|同意|隐私|куки"
)
CONSENT_SPEAKER = (
    r"\b(?:we|our|this (?:web)?site|wir|unsere?|nous|nos|utilizamos|usamos|utilizziamo|nuestros|noi|wij|мы)\b"
    r"|당사|저희|사이트|합니다|サイト|我们|本网站"
)
ACCEPT_BUTTON = (
    r"(?:i )?(?:accept|agree|allow)\b.{0,25}|.{0,12}(?:akzeptieren|zustimmen|einverstanden).{0,20}"
    r"|(?:tout |j')?accepter?\b.{0,20}|(?:acept|aceit|accett|akkoord|принять).{0,20}"
    r"|.{0,6}(?:동의|수락|허용|同意|接受).{0,8}"
)

# Left in the markup by bot-defence products, on their own pages only.
CHALLENGE_MARKS = (
    *(b"_cf_chl_opt", b"cf-browser-verification", b"captcha-delivery.com/", b'id="px-captcha"', b"gokuProps"),
    *(
        b"Incapsula incident ID",
        b"sec-if-cpt-container",
        b"/errors/validateCaptcha",
        b'id="anubis_challenge"',
    ),
)
