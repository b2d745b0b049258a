"""The default of `drop_params`, apart from keys.py so that the option table loads no URL parser."""

# Only names that mean nothing else. One like `sid` or `ref` may choose the page, so it needs evidence.
# IIS ends the name of its session in eight random letters.
DEFAULT_DROPPED = (
    *("phpsessid", "jsessionid", "aspsessionid*", "asp.net_sessionid", "cgisessid", "cftoken"),
    *("oscsid", "zenid", "pk_campaign", "pk_kwd", "pk_source", "pk_medium"),
    *("utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content", "utm_id", "utm_name"),
    *("utm_source_platform", "utm_creative_format", "utm_marketing_tactic"),
    *("mtm_source", "mtm_medium", "mtm_campaign", "mtm_keyword", "mtm_kwd", "mtm_content", "mtm_cid"),
    *("mtm_group", "mtm_placement"),
    *("fbclid", "gclid", "gclsrc", "gad_source", "gbraid", "wbraid", "dclid", "msclkid", "yclid", "twclid"),
    *("ttclid", "igshid", "srsltid", "mc_cid", "mc_eid", "mkt_tok", "_ga", "_gl", "_hsenc", "_hsmi"),
)
