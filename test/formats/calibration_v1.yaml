format_version: 1
side: right
open_curl_deg: [12.0, 10.0, 11.0, 14.0]
closed_curl_deg: [190.0, 200.0, 205.0, 195.0]
pinch_closed_m: 0.03
pinch_open_m: 0.06
