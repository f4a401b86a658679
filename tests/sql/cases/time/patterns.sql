CREATE TEMPORARY VIEW moments AS SELECT timestamp(s) AS ts, timestamp_ntz AS ntz, date(s) AS d, n
FROM (SELECT s, CAST(s AS TIMESTAMP_NTZ) AS timestamp_ntz, n FROM VALUES
  ('2020-02-29 23:59:59.999999', 12), ('2021-03-13 02:30:00', 1), ('2021-11-07 01:30:00-08:00', 0),
  ('2021-11-08 01:30:00', -1), ('1969-12-31 23:59:59.5', -14), ('1582-10-10 12:00:00', 400),
  ('1883-11-18 12:03:00', 3), ('2500-07-31 00:00:01', -25), ('2021-01-03 00:00:00', 53), (NULL, 1) AS v(s, n));

-- case: numbers
SELECT date_format(ts, 'y yy yyy yyyyy M MM d dd D DD DDD H HH h hh K k m mm s ss S SS SSS SSSSSS SSSSSSSSS Q qq F') AS t FROM moments;
-- schema: t string
-- row: '1582 82 1582 01582 10 10 10 10 283 283 283 12 12 12 12 0 12 0 00 0 00 0 00 000 000000 000000000 4 04 3'
-- row: '1883 83 1883 01883 11 11 18 18 322 322 322 12 12 12 12 0 12 3 03 0 00 0 00 000 000000 000000000 4 04 4'
-- row: '1969 69 1969 01969 12 12 31 31 365 365 365 23 23 11 11 11 23 59 59 59 59 5 50 500 500000 500000000 4 04 3'
-- row: '2020 20 2020 02020 2 02 29 29 60 60 060 23 23 11 11 11 23 59 59 59 59 9 99 999 999999 999999000 1 01 1'
-- row: '2021 21 2021 02021 1 01 3 03 3 03 003 0 00 12 12 0 24 0 00 0 00 0 00 000 000000 000000000 1 01 3'
-- row: '2021 21 2021 02021 11 11 7 07 311 311 311 9 09 9 09 9 9 30 30 0 00 0 00 000 000000 000000000 4 04 7'
-- row: '2021 21 2021 02021 11 11 8 08 312 312 312 1 01 1 01 1 1 30 30 0 00 0 00 000 000000 000000000 4 04 1'
-- row: '2021 21 2021 02021 3 03 13 13 72 72 072 2 02 2 02 2 2 30 30 0 00 0 00 000 000000 000000000 1 01 6'
-- row: '2500 00 2500 02500 7 07 31 31 212 212 212 0 00 12 12 0 24 0 00 1 01 0 00 000 000000 000000000 3 03 3'
-- row: None

-- case: names
-- set: spark.sql.session.timeZone=America/Los_Angeles
SELECT date_format(ts, "G GGGG MMM LLLL E EEEE a QQQ QQQQ 'o''clock' '' %d [HH]") AS t, date_format(d, 'E d/M/yy') AS d, date_format(d, 'HH:mm X') AS h FROM moments;
-- schema: t string, d string, h string
-- row: "AD Anno Domini Dec December Wed Wednesday PM Q4 4th quarter o'clock ' %31 23", 'Wed 31/12/69', '00:00 -08'
-- row: "AD Anno Domini Feb February Sat Saturday PM Q1 1st quarter o'clock ' %29 23", 'Sat 29/2/20', '00:00 -08'
-- row: "AD Anno Domini Jan January Sun Sunday AM Q1 1st quarter o'clock ' %3 00", 'Sun 3/1/21', '00:00 -08'
-- row: "AD Anno Domini Jul July Sat Saturday AM Q3 3rd quarter o'clock ' %31 00", 'Sat 31/7/00', '00:00 -07'
-- row: "AD Anno Domini Mar March Sat Saturday AM Q1 1st quarter o'clock ' %13 02", 'Sat 13/3/21', '00:00 -08'
-- row: "AD Anno Domini Nov November Mon Monday AM Q4 4th quarter o'clock ' %8 01", 'Mon 8/11/21', '00:00 -08'
-- row: "AD Anno Domini Nov November Sun Sunday AM Q4 4th quarter o'clock ' %7 01", 'Sun 7/11/21', '00:00 -07'
-- row: "AD Anno Domini Nov November Sun Sunday PM Q4 4th quarter o'clock ' %18 12", 'Sun 18/11/83', '00:00 -0752'
-- row: "AD Anno Domini Oct October Sun Sunday PM Q4 4th quarter o'clock ' %10 12", 'Sun 10/10/82', '00:00 -0752'
-- row: None, None, None

-- case: offsets and zones
-- set: spark.sql.session.timeZone=America/Los_Angeles
SELECT date_format(ts, 'X XX XXX XXXX XXXXX x xxx Z ZZZZ ZZZZZ O OOOO VV') AS t FROM moments;
-- schema: t string
-- row: '-07 -0700 -07:00 -0700 -07:00 -07 -07:00 -0700 GMT-07:00 -07:00 GMT-7 GMT-07:00 America/Los_Angeles'
-- row: '-0752 -0752 -07:52 -075258 -07:52:58 -0752 -07:52 -0752 GMT-07:52:58 -07:52:58 GMT-7:52:58 GMT-07:52:58 America/Los_Angeles'
-- row: '-0752 -0752 -07:52 -075258 -07:52:58 -0752 -07:52 -0752 GMT-07:52:58 -07:52:58 GMT-7:52:58 GMT-07:52:58 America/Los_Angeles'
-- row: '-08 -0800 -08:00 -0800 -08:00 -08 -08:00 -0800 GMT-08:00 -08:00 GMT-8 GMT-08:00 America/Los_Angeles'
-- row: '-08 -0800 -08:00 -0800 -08:00 -08 -08:00 -0800 GMT-08:00 -08:00 GMT-8 GMT-08:00 America/Los_Angeles'
-- row: '-08 -0800 -08:00 -0800 -08:00 -08 -08:00 -0800 GMT-08:00 -08:00 GMT-8 GMT-08:00 America/Los_Angeles'
-- row: '-08 -0800 -08:00 -0800 -08:00 -08 -08:00 -0800 GMT-08:00 -08:00 GMT-8 GMT-08:00 America/Los_Angeles'
-- row: '-08 -0800 -08:00 -0800 -08:00 -08 -08:00 -0800 GMT-08:00 -08:00 GMT-8 GMT-08:00 America/Los_Angeles'
-- row: '-08 -0800 -08:00 -0800 -08:00 -08 -08:00 -0800 GMT-08:00 -08:00 GMT-8 GMT-08:00 America/Los_Angeles'
-- row: None

-- case: zone names
-- set: spark.sql.session.timeZone=America/Los_Angeles
SELECT date_format(ts, 'z zzzz') AS t FROM moments WHERE year(ts) > 1960;
-- schema: t string
-- row: 'PDT Pacific Daylight Time'
-- row: 'PST Pacific Standard Time'
-- row: 'PST Pacific Standard Time'
-- row: 'PST Pacific Standard Time'
-- row: 'PST Pacific Standard Time'
-- row: 'PST Pacific Standard Time'
-- row: 'PST Pacific Standard Time'

-- case: offsets and names of UTC
SELECT date_format(timestamp'2020-01-01', 'X x xx xxx Z ZZZZ ZZZZZ O VV z zzzz') AS t;
-- schema: t string not null
-- row: 'Z +00 +0000 +00:00 +0000 GMT Z GMT UTC UTC Coordinated Universal Time'

-- case: offsets and names of a fixed offset
-- set: spark.sql.session.timeZone=+05:30
SELECT date_format(timestamp'2020-01-01', 'X x Z O VV z zzzz') AS t;
-- schema: t string not null
-- row: '+0530 +0530 +0530 GMT+5:30 +05:30 +05:30 +05:30'

-- case: unusual years
SELECT date_format(d, 'y yy yyyy') AS plain, date_format(d, 'yyyy G') AS era FROM VALUES (date'0000-02-10'), (date'-0044-01-01'), (date'0033-01-01'), (date'+12345-12-31') AS v(d);
-- schema: plain string not null, era string not null
-- row: '-44 44 -0044', '0045 BC'
-- row: '0 00 0000', '0001 BC'
-- row: '12345 45 +12345', '+12345 AD'
-- row: '33 33 0033', '0033 AD'

-- case: patterns from a column
SELECT date_format(timestamp'2020-02-03 04:05:06', s), try_to_timestamp('2020 03', s), from_unixtime(0, s) FROM VALUES ('yyyy MM'), ('yyyy dd'), ('HHmm ss') AS v(s);
-- schema: date_format(TIMESTAMP '2020-02-03 04:05:06', s) string not null, try_to_timestamp(2020 03, s) timestamp, from_unixtime(0, s) string
-- row: '0405 06', 1970-01-01 20:20:03, '0000 00'
-- row: '2020 02', 2020-03-01 00:00:00, '1970 01'
-- row: '2020 03', 2020-01-03 00:00:00, '1970 01'

-- case: widths are strict
-- set: spark.sql.session.timeZone=America/Los_Angeles
SELECT s, string(try_to_timestamp(s, "yyyy-MM-dd HH:mm:ss")) AS t
FROM VALUES ('2020-02-29 23:59:59'), ('2020-2-29 23:59:59'), ('2021-02-29 00:00:00'), ('2020-01-01 24:00:00'), ('2020-01-01 00:00:60'), (' 2020-01-01 00:00:00'), ('2020-01-01 00:00:00.5'), ('20-01-01 00:00:00'), ('+12020-01-01 00:00:00'), ('12020-01-01 00:00:00'), ('-0001-01-01 00:00:00'), ('0000-01-01 00:00:00'), ('2021-03-14 02:30:00') AS v(s);
-- schema: s string not null, t string
-- row: ' 2020-01-01 00:00:00', None
-- row: '+12020-01-01 00:00:00', '+12020-01-01 00:00:00'
-- row: '-0001-01-01 00:00:00', '-0001-01-01 00:00:00'
-- row: '0000-01-01 00:00:00', '0000-01-01 00:00:00'
-- row: '12020-01-01 00:00:00', None
-- row: '20-01-01 00:00:00', None
-- row: '2020-01-01 00:00:00.5', None
-- row: '2020-01-01 00:00:60', None
-- row: '2020-01-01 24:00:00', None
-- row: '2020-02-29 23:59:59', '2020-02-29 23:59:59'
-- row: '2020-2-29 23:59:59', None
-- row: '2021-02-29 00:00:00', None
-- row: '2021-03-14 02:30:00', '2021-03-14 03:30:00'

-- case: single letters take any width
SELECT s, string(try_to_timestamp(s, "d/M/y H:m")) AS t
FROM VALUES ('1/2/2020 3:4'), ('01/02/20 13:45'), ('001/002/02020 003:004'), ('1/13/2020 0:0'), ('-1/1/1 0:0') AS v(s);
-- schema: s string not null, t string
-- row: '-1/1/1 0:0', None
-- row: '001/002/02020 003:004', '2020-02-01 03:04:00'
-- row: '01/02/20 13:45', '0020-02-01 13:45:00'
-- row: '1/13/2020 0:0', None
-- row: '1/2/2020 3:4', '2020-02-01 03:04:00'

-- case: numbers that touch
SELECT s, string(try_to_timestamp(s, "yyyyMMddHHmm")) AS t
FROM VALUES ('202001020304'), ('20200102030'), ('2020010203045'), ('+1202001020304') AS v(s);
-- schema: s string not null, t string
-- row: '+1202001020304', '+12020-01-02 03:04:00'
-- row: '20200102030', None
-- row: '202001020304', '2020-01-02 03:04:00'
-- row: '2020010203045', None

-- case: an open number before fixed ones
SELECT s, string(try_to_timestamp(s, "Hmmss")) AS t
FROM VALUES ('10203'), ('110203'), ('0203') AS v(s);
-- schema: s string not null, t string
-- row: '0203', None
-- row: '10203', '1970-01-01 01:02:03'
-- row: '110203', '1970-01-01 11:02:03'

-- case: a fraction can't touch the seconds after a year
SELECT s, string(try_to_timestamp(s, "yyyyMMddHHmmssSSS")) AS t
FROM VALUES ('20200102030405678') AS v(s);
-- schema: s string not null, t string
-- row: '20200102030405678', None

-- case: two-digit years are in this century
SELECT s, string(try_to_timestamp(s, "dd MMM yy")) AS t
FROM VALUES ('01 jan 69'), ('31 DEC 99'), ('05 Feb 00'), ('05 February 20'), ('05 Feb 2020') AS v(s);
-- schema: s string not null, t string
-- row: '01 jan 69', '2069-01-01 00:00:00'
-- row: '05 Feb 00', '2000-02-05 00:00:00'
-- row: '05 Feb 2020', None
-- row: '05 February 20', None
-- row: '31 DEC 99', '2099-12-31 00:00:00'

-- case: twelve-hour clocks
SELECT s, string(try_to_timestamp(s, "MMMM d, yyyy hh:mm a")) AS t
FROM VALUES ('May 1, 2020 12:00 AM'), ('june 1, 2020 12:00 pm'), ('July 1, 2020 01:00 PM'), ('July 1, 2020 13:00 PM'), ('July 1, 2020 00:00 AM'), ('Jul 1, 2020 01:00 AM') AS v(s);
-- schema: s string not null, t string
-- row: 'Jul 1, 2020 01:00 AM', None
-- row: 'July 1, 2020 00:00 AM', None
-- row: 'July 1, 2020 01:00 PM', '2020-07-01 13:00:00'
-- row: 'July 1, 2020 13:00 PM', None
-- row: 'May 1, 2020 12:00 AM', '2020-05-01 00:00:00'
-- row: 'june 1, 2020 12:00 pm', '2020-06-01 12:00:00'

-- case: twelve without a half of the day
SELECT s, string(try_to_timestamp(s, "hh:mm")) AS t
FROM VALUES ('12:30'), ('11:30'), ('13:30') AS v(s);
-- schema: s string not null, t string
-- row: '11:30', '1970-01-01 11:30:00'
-- row: '12:30', '1970-01-01 00:30:00'
-- row: '13:30', None

-- case: hours that must agree
SELECT s, string(try_to_timestamp(s, "HH a")) AS t
FROM VALUES ('13 PM'), ('13 AM'), ('00 AM') AS v(s);
-- schema: s string not null, t string
-- row: '00 AM', '1970-01-01 00:00:00'
-- row: '13 AM', None
-- row: '13 PM', '1970-01-01 13:00:00'

-- case: hours from one
SELECT s, string(try_to_timestamp(s, "kk")) AS t
FROM VALUES ('24'), ('00'), ('01') AS v(s);
-- schema: s string not null, t string
-- row: '00', None
-- row: '01', '1970-01-01 01:00:00'
-- row: '24', '1970-01-01 00:00:00'

-- case: optional sections
-- set: spark.sql.session.timeZone=America/Los_Angeles
SELECT s, string(try_to_timestamp(s, "yyyy-MM-dd['T'HH:mm[:ss[.SSS]]][XXX]")) AS t
FROM VALUES ('2020-01-02'), ('2020-01-02T03:04'), ('2020-01-02t03:04:05z'), ('2020-01-02T03:04:05.6+05:30'), ('2020-01-02T03:04:05.6789'), ('2020-01-02-08:00'), ('2020-01-02T03'), ('2020-01-02T03:04+19:00'), ('2020-01-02T03:04+0530') AS v(s);
-- schema: s string not null, t string
-- row: '2020-01-02', '2020-01-02 00:00:00'
-- row: '2020-01-02-08:00', '2020-01-02 00:00:00'
-- row: '2020-01-02T03', None
-- row: '2020-01-02T03:04', '2020-01-02 03:04:00'
-- row: '2020-01-02T03:04+0530', None
-- row: '2020-01-02T03:04+19:00', None
-- row: '2020-01-02T03:04:05.6+05:30', '2020-01-01 13:34:05.6'
-- row: '2020-01-02T03:04:05.6789', None
-- row: '2020-01-02t03:04:05z', '2020-01-01 19:04:05'

-- case: alternatives
SELECT s, string(try_to_timestamp(s, "[yyyy-MM-dd][dd/MM/yyyy][yyyyMMdd]")) AS t
FROM VALUES ('2020-01-02'), ('02/01/2020'), ('20200102'), (''), ('2020-01-0203/01/2020') AS v(s);
-- schema: s string not null, t string
-- row: '', '1970-01-01 00:00:00'
-- row: '02/01/2020', '2020-01-02 00:00:00'
-- row: '2020-01-02', '2020-01-02 00:00:00'
-- row: '2020-01-0203/01/2020', None
-- row: '20200102', '2020-01-02 00:00:00'

-- case: long fractions
SELECT s, string(try_to_timestamp(s, "ss.SSSSSSSSS")) AS t
FROM VALUES ('01.5'), ('01.123456789'), ('01.1234567'), ('01.'), ('01.1234567891') AS v(s);
-- schema: s string not null, t string
-- row: '01.', None
-- row: '01.1234567', '1970-01-01 00:00:01.123456'
-- row: '01.123456789', '1970-01-01 00:00:01.123456'
-- row: '01.1234567891', None
-- row: '01.5', '1970-01-01 00:00:01.5'

-- case: short offsets
SELECT s, string(try_to_timestamp(s, "HH X")) AS t
FROM VALUES ('01 +02'), ('01 -0230'), ('01 Z'), ('01 +02:30'), ('01 +2') AS v(s);
-- schema: s string not null, t string
-- row: '01 +02', '1969-12-31 23:00:00'
-- row: '01 +02:30', None
-- row: '01 +2', None
-- row: '01 -0230', '1970-01-01 03:30:00'
-- row: '01 Z', '1970-01-01 01:00:00'

-- case: offsets without a colon
SELECT s, string(try_to_timestamp(s, "HH Z")) AS t
FROM VALUES ('01 +0200'), ('01 +0000'), ('01 -0000'), ('01 Z'), ('01 +02') AS v(s);
-- schema: s string not null, t string
-- row: '01 +0000', '1970-01-01 01:00:00'
-- row: '01 +02', None
-- row: '01 +0200', '1969-12-31 23:00:00'
-- row: '01 -0000', '1970-01-01 01:00:00'
-- row: '01 Z', None

-- case: offsets after GMT
SELECT s, string(try_to_timestamp(s, "HH O")) AS t
FROM VALUES ('01 GMT'), ('01 GMT+8'), ('01 GMT-08:30'), ('01 UTC') AS v(s);
-- schema: s string not null, t string
-- row: '01 GMT', '1970-01-01 01:00:00'
-- row: '01 GMT+8', '1969-12-31 17:00:00'
-- row: '01 GMT-08:30', '1970-01-01 09:30:00'
-- row: '01 UTC', None

-- case: zone names and ids
SELECT s, string(try_to_timestamp(s, "yyyy-MM-dd HH z")) AS t
FROM VALUES ('2020-07-01 01 UTC'), ('2020-07-01 01 GMT'), ('2020-07-01 01 PST'), ('2020-07-01 01 PDT'), ('2020-07-01 01 EST'), ('2020-07-01 01 CST'), ('2020-07-01 01 MST'), ('2020-07-01 01 CET'), ('2020-07-01 01 CEST'), ('2020-07-01 01 BST'), ('2020-07-01 01 IST'), ('2020-07-01 01 JST'), ('2020-07-01 01 AEST'), ('2020-07-01 01 Z'), ('2020-07-01 01 +02:00'), ('2020-07-01 01 GMT+02:00'), ('2020-07-01 01 Europe/Paris'), ('2020-07-01 01 XYZ') AS v(s);
-- schema: s string not null, t string
-- row: '2020-07-01 01 +02:00', '2020-06-30 23:00:00'
-- row: '2020-07-01 01 AEST', '2020-06-30 15:00:00'
-- row: '2020-07-01 01 BST', '2020-06-30 14:00:00'
-- row: '2020-07-01 01 CEST', '2020-06-30 23:00:00'
-- row: '2020-07-01 01 CET', '2020-06-30 23:00:00'
-- row: '2020-07-01 01 CST', '2020-07-01 06:00:00'
-- row: '2020-07-01 01 EST', '2020-07-01 05:00:00'
-- row: '2020-07-01 01 Europe/Paris', '2020-06-30 23:00:00'
-- row: '2020-07-01 01 GMT', '2020-07-01 01:00:00'
-- row: '2020-07-01 01 GMT+02:00', '2020-06-30 23:00:00'
-- row: '2020-07-01 01 IST', '2020-07-01 01:00:00'
-- row: '2020-07-01 01 JST', '2020-06-30 16:00:00'
-- row: '2020-07-01 01 MST', '2020-07-01 07:00:00'
-- row: '2020-07-01 01 PDT', '2020-07-01 08:00:00'
-- row: '2020-07-01 01 PST', '2020-07-01 08:00:00'
-- row: '2020-07-01 01 UTC', '2020-07-01 01:00:00'
-- row: '2020-07-01 01 XYZ', None
-- row: '2020-07-01 01 Z', '2020-07-01 01:00:00'

-- case: zone ids
SELECT s, string(try_to_timestamp(s, "yyyy HH VV")) AS t
FROM VALUES ('2020 01 Asia/Tokyo'), ('2020 01 UTC+01:00'), ('2020 01 Asia/Nowhere'), ('2020 01 asia/tokyo') AS v(s);
-- schema: s string not null, t string
-- row: '2020 01 Asia/Nowhere', None
-- row: '2020 01 Asia/Tokyo', '2019-12-31 16:00:00'
-- row: '2020 01 UTC+01:00', '2020-01-01 00:00:00'
-- row: '2020 01 asia/tokyo', '2019-12-31 16:00:00'

-- case: days of the year
SELECT s, string(try_to_timestamp(s, "yyyy DDD")) AS t
FROM VALUES ('2020 366'), ('2021 366'), ('2021 001'), ('2021 1') AS v(s);
-- schema: s string not null, t string
-- row: '2020 366', '2020-12-31 00:00:00'
-- row: '2021 001', '2021-01-01 00:00:00'
-- row: '2021 1', None
-- row: '2021 366', None

-- case: eras
SELECT s, string(try_to_timestamp(s, "y G")) AS t
FROM VALUES ('44 BC'), ('2020 ad'), ('0 AD') AS v(s);
-- schema: s string not null, t string
-- row: '0 AD', None
-- row: '2020 ad', '2020-01-01 00:00:00'
-- row: '44 BC', '-0043-01-01 00:00:00'

-- case: to_date and its kin
-- set: spark.sql.session.timeZone=America/Los_Angeles
-- set: spark.sql.ansi.enabled=false
SELECT to_date(s, 'yyyy-MM-dd HH X'), to_timestamp_ntz(s, 'yyyy-MM-dd HH X'), unix_timestamp(s, 'yyyy-MM-dd HH X'), to_date(left(s, 10), 'yyyy-MM-dd'), to_date(s), to_timestamp(s) FROM VALUES ('2020-01-02 01 +05'), ('2020-01-02 23 Z'), ('x') AS v(s);
-- schema: to_date(s, yyyy-MM-dd HH X) date, to_timestamp_ntz(s, yyyy-MM-dd HH X) timestamp_ntz, unix_timestamp(s, yyyy-MM-dd HH X) bigint, to_date(left(s, 10), yyyy-MM-dd) date, to_date(s) date, to_timestamp(s) timestamp
-- row: 2020-01-01, 2020-01-02 01:00:00, 1577908800, 2020-01-02, 2020-01-02, None
-- row: 2020-01-02, 2020-01-02 23:00:00, 1578006000, 2020-01-02, 2020-01-02, None
-- row: None, None, None, None, None, None

-- case: other types convert by a cast
-- set: spark.sql.session.timeZone=America/Los_Angeles
SELECT to_date(ts), to_date(ts, 'yyyy'), to_timestamp(d), to_timestamp(d, 'yyyy'), to_timestamp(n), to_timestamp_ntz(ts), to_timestamp_ltz(ntz), try_to_date(d), try_to_timestamp(n) FROM moments;
-- schema: to_date(ts) date, to_date(ts, yyyy) date, to_timestamp(d) timestamp, to_timestamp(d, yyyy) timestamp, to_timestamp(n) timestamp not null, to_timestamp_ntz(ts) timestamp_ntz, to_timestamp_ltz(ntz) timestamp, try_to_date(d) date, try_to_timestamp(n) timestamp not null
-- row: 1582-10-10, 1582-10-10, 1582-10-10 07:52:58, 1582-10-10 07:52:58, 1970-01-01 00:06:40, 1582-10-10 12:00:00, 1582-10-10 19:52:58, 1582-10-10, 1970-01-01 00:06:40
-- row: 1883-11-18, 1883-11-18, 1883-11-18 07:52:58, 1883-11-18 07:52:58, 1970-01-01 00:00:03, 1883-11-18 12:03:00, 1883-11-18 19:55:58, 1883-11-18, 1970-01-01 00:00:03
-- row: 1969-12-31, 1969-12-31, 1969-12-31 08:00:00, 1969-12-31 08:00:00, 1969-12-31 23:59:46, 1969-12-31 23:59:59.500000, 1970-01-01 07:59:59.500000, 1969-12-31, 1969-12-31 23:59:46
-- row: 2020-02-29, 2020-02-29, 2020-02-29 08:00:00, 2020-02-29 08:00:00, 1970-01-01 00:00:12, 2020-02-29 23:59:59.999999, 2020-03-01 07:59:59.999999, 2020-02-29, 1970-01-01 00:00:12
-- row: 2021-01-03, 2021-01-03, 2021-01-03 08:00:00, 2021-01-03 08:00:00, 1970-01-01 00:00:53, 2021-01-03 00:00:00, 2021-01-03 08:00:00, 2021-01-03, 1970-01-01 00:00:53
-- row: 2021-03-13, 2021-03-13, 2021-03-13 08:00:00, 2021-03-13 08:00:00, 1970-01-01 00:00:01, 2021-03-13 02:30:00, 2021-03-13 10:30:00, 2021-03-13, 1970-01-01 00:00:01
-- row: 2021-11-07, 2021-11-07, 2021-11-07 07:00:00, 2021-11-07 07:00:00, 1970-01-01 00:00:00, 2021-11-07 01:30:00, 2021-11-07 08:30:00, 2021-11-07, 1970-01-01 00:00:00
-- row: 2021-11-08, 2021-11-08, 2021-11-08 08:00:00, 2021-11-08 08:00:00, 1969-12-31 23:59:59, 2021-11-08 01:30:00, 2021-11-08 09:30:00, 2021-11-08, 1969-12-31 23:59:59
-- row: 2500-07-31, 2500-07-31, 2500-07-31 07:00:00, 2500-07-31 07:00:00, 1969-12-31 23:59:35, 2500-07-31 00:00:01, 2500-07-31 07:00:01, 2500-07-31, 1969-12-31 23:59:35
-- row: None, None, None, None, 1970-01-01 00:00:01, None, None, None, 1970-01-01 00:00:01

-- case: a number with a pattern is text
SELECT to_date(20200102, 'yyyyMMdd'), to_date('2020', NULL), to_date('2020-01-02'), to_timestamp_ntz('2020-01-02 03:04');
-- schema: to_date(20200102, yyyyMMdd) date not null, to_date(2020, NULL) date, to_date(2020-01-02) date, to_timestamp_ntz(2020-01-02 03:04) timestamp_ntz
-- row: 2020-01-02, None, 2020-01-02, 2020-01-02 03:04:00

-- case: text that does not fit
SELECT to_date(s, 'yyyy-MM-dd') FROM VALUES ('2020-1-1') AS v(s);
-- error: CANNOT_PARSE_TIMESTAMP

-- case: text that is no date
SELECT to_date(s) FROM VALUES ('x') AS v(s);
-- error: CAST_INVALID_INPUT

-- case: a week-based year
SELECT date_format(ts, 'YYYY') FROM moments;
-- error: INCONSISTENT_BEHAVIOR_CROSS_VERSION

-- case: a letter that is refused
SELECT date_format(ts, 'n') FROM moments;
-- error: INVALID_DATETIME_PATTERN

-- case: an unknown letter
SELECT to_timestamp('1', 'b');
-- error: INVALID_DATETIME_PATTERN

-- case: a day's name can't be read
SELECT to_date('Mon', 'E');
-- error: INCONSISTENT_BEHAVIOR_CROSS_VERSION

-- case: text that only the legacy parser reads
-- set: spark.sql.legacy.timeParserPolicy=EXCEPTION
-- set: spark.sql.ansi.enabled=false
SELECT to_date(s, 'yyyy-MM-dd') FROM VALUES ('2020-1-1') AS v(s);
-- error: INCONSISTENT_BEHAVIOR_CROSS_VERSION

-- case: legacy: widths are loose and the rest is ignored
-- set: spark.sql.legacy.timeParserPolicy=LEGACY
SELECT s, string(try_to_timestamp(s, "yyyy-MM-dd")) AS t
FROM VALUES ('2020-1-2'), ('2020-01-02 10:00'), ('2020-01-023'), ('20-01-02'), ('2020-02-30'), (' 2020- 1- 2'), ('1500-03-01'), ('1582-10-10'), ('0000-01-01'), ('x') AS v(s);
-- schema: s string not null, t string
-- row: ' 2020- 1- 2', '2020-01-02 00:00:00'
-- row: '0000-01-01', None
-- row: '1500-03-01', '1500-03-01 00:00:00'
-- row: '1582-10-10', None
-- row: '20-01-02', '0020-01-02 00:00:00'
-- row: '2020-01-02 10:00', '2020-01-02 00:00:00'
-- row: '2020-01-023', '2020-01-23 00:00:00'
-- row: '2020-02-30', None
-- row: '2020-1-2', '2020-01-02 00:00:00'
-- row: 'x', None

-- case: legacy: numbers that touch
-- set: spark.sql.legacy.timeParserPolicy=LEGACY
SELECT s, string(try_to_timestamp(s, "yyyyMMddHHmmssSSS")) AS t
FROM VALUES ('20200102030405678'), ('202001020304056'), ('202001020304056789') AS v(s);
-- schema: s string not null, t string
-- row: '202001020304056', '2020-01-02 03:04:05.006'
-- row: '20200102030405678', '2020-01-02 03:04:05.678'
-- row: '202001020304056789', None

-- case: legacy: S counts milliseconds
-- set: spark.sql.legacy.timeParserPolicy=LEGACY
SELECT s, string(try_to_timestamp(s, "MM/dd/yy h:mm:ss.S a")) AS t
FROM VALUES ('1/2/99 12:00:00.5 AM'), ('1/2/20 1:00:00.123 pm'), ('1/2/2020 1:00:00.1234 PM'), ('1/2/5 13:00:00.0 PM') AS v(s);
-- schema: s string not null, t string
-- row: '1/2/20 1:00:00.123 pm', '2020-01-02 13:00:00.123'
-- row: '1/2/2020 1:00:00.1234 PM', None
-- row: '1/2/5 13:00:00.0 PM', None
-- row: '1/2/99 12:00:00.5 AM', '1999-01-02 00:00:00.005'

-- case: legacy: names and zones
-- set: spark.sql.legacy.timeParserPolicy=LEGACY
SELECT s, string(try_to_timestamp(s, "EEE MMM dd HH:mm:ss z yyyy")) AS t
FROM VALUES ('Wed Oct 10 20:19:24 +0000 2018'), ('Wednesday October 10 20:19:24 PST 2018'), ('Wed Oct 10 20:19:24 PDT 2018'), ('Wed Oct 10 20:19:24 GMT+02:00 2018'), ('Wed Oct 10 20:19:24 UTC 2018'), ('Thu Oct 10 20:19:24 UTC 2018') AS v(s);
-- schema: s string not null, t string
-- row: 'Thu Oct 10 20:19:24 UTC 2018', None
-- row: 'Wed Oct 10 20:19:24 +0000 2018', '2018-10-10 20:19:24'
-- row: 'Wed Oct 10 20:19:24 GMT+02:00 2018', '2018-10-10 18:19:24'
-- row: 'Wed Oct 10 20:19:24 PDT 2018', '2018-10-11 03:19:24'
-- row: 'Wed Oct 10 20:19:24 UTC 2018', '2018-10-10 20:19:24'
-- row: 'Wednesday October 10 20:19:24 PST 2018', '2018-10-11 04:19:24'

-- case: legacy: ISO
-- set: spark.sql.legacy.timeParserPolicy=LEGACY
SELECT s, string(try_to_timestamp(s, "yyyy-MM-dd'T'HH:mm:ss.SSSXXX")) AS t
FROM VALUES ('2020-01-02T03:04:05.678Z'), ('2020-01-02T03:04:05.678+05:30'), ('2020-01-02t03:04:05.678Z') AS v(s);
-- schema: s string not null, t string
-- row: '2020-01-02T03:04:05.678+05:30', '2020-01-01 21:34:05.678'
-- row: '2020-01-02T03:04:05.678Z', '2020-01-02 03:04:05.678'
-- row: '2020-01-02t03:04:05.678Z', None

-- case: legacy: writing
-- set: spark.sql.legacy.timeParserPolicy=LEGACY
-- set: spark.sql.session.timeZone=America/Los_Angeles
SELECT date_format(ts, 'YYYY-ww W u F yyy S SSSSSS EEEEE MMMMM aa GGGG Z X [d]') AS t, date_format(d, 'YYYY-MM-dd u') AS d FROM moments WHERE year(ts) > 1900;
-- schema: t string, d string
-- row: '1970-01 5 3 5 1969 500 000500 Wednesday December PM AD -0800 -08 [31]', '1970-12-31 3'
-- row: '2020-09 5 6 5 2020 999 000999 Saturday February PM AD -0800 -08 [29]', '2020-02-29 6'
-- row: '2021-02 2 7 1 2021 0 000000 Sunday January AM AD -0800 -08 [3]', '2021-01-03 7'
-- row: '2021-11 2 6 2 2021 0 000000 Saturday March AM AD -0800 -08 [13]', '2021-03-13 6'
-- row: '2021-46 2 1 2 2021 0 000000 Monday November AM AD -0800 -08 [8]', '2021-11-08 1'
-- row: '2021-46 2 7 1 2021 0 000000 Sunday November AM AD -0800 -08 [7]', '2021-11-07 7'
-- row: '2500-31 5 6 5 2500 0 000000 Saturday July AM AD -0700 -07 [31]', '2500-07-31 6'

-- case: patterns from a column, with common and rare fields
SELECT date_format(ts, p) AS text FROM VALUES (TIMESTAMP'2024-02-05 15:04:05.678', "'{'d'} %' MMMM yy, h a EEE SSS"),
  (TIMESTAMP'2024-02-05 15:04:05', 'QQQ D'), (TIMESTAMP'0987-02-05 00:00:00', 'yyyy y'), (TIMESTAMP'2024-02-05', ''),
  (NULL, 'yyyy'), (TIMESTAMP'2024-02-05', NULL) AS t(ts, p);
-- schema: text string
-- row: ''
-- row: '0987 987'
-- row: 'Q1 36'
-- row: '{5} % February 24, 3 PM Mon 678'
-- row: None
-- row: None
