"""Spellings of units and currencies."""

# dimension | worth in the dimension's base unit | spellings, where a final * allows a plural
_UNITS = """
length | 1 | m, metre*, meter*
length | 1000 | km, kilometre*, kilometer*
length | 0.01 | cm, centimetre*, centimeter*
length | 0.001 | mm, millimetre*, millimeter*
length | 1e-6 | µm, μm, micrometre*, micrometer*, micron*
length | 1e-9 | nm, nanometre*, nanometer*
length | 1609.344 | mi, mile*
length | 1852 | nautical mile*
length | 0.3048 | ft, foot, feet
length | 0.9144 | yd, yard*
length | 0.0254 | inch, inches
length | 9.4607e15 | light-year*, light year*
area | 1 | m2, m², sq m, square metre*, square meter*
area | 1e6 | km2, km², sq km, square km, square kilometre*, square kilometer*
area | 1e4 | ha, hectare*
area | 4046.856 | acre*
area | 2589988 | sq mi, square mile*
area | 0.092903 | sq ft, square feet
volume | 1 | L, l, litre*, liter*
volume | 0.001 | ml, mL, cc, millilitre*, milliliter*
volume | 1000 | m3, m³, cubic metre*, cubic meter*
volume | 3.78541 | gallon*
mass | 1 | kg, kilo*, kilogram*
mass | 0.001 | g, gram*
mass | 1e-6 | mg, milligram*
mass | 1e-9 | µg, μg, mcg, microgram*
mass | 1000 | t, tonne*, ton*, metric ton*
mass | 0.453592 | lb*
mass | 0.0283495 | oz, ounce*
duration | 0.001 | ms, millisecond*
duration | 1 | sec*, second*
duration | 60 | min*, minute*
duration | 3600 | h, hr*, hour*
duration | 86400 | day*
duration | 604800 | wk*, week*
duration | 2629800 | month*
duration | 31557600 | yr*, year*
duration | 315576000 | decade*
duration | 3155760000 | century, centuries
speed | 1 | km/h, kph, kmh, kilometres per hour, kilometers per hour, kilometres an hour, km per hour
speed | 1.609344 | mph, miles per hour, miles an hour
speed | 3.6 | m/s, metres per second, meters per second
speed | 1.852 | knot*
data | 0.125 | bit*
data | 1 | byte*
data | 1e3 | kB, KB, kilobyte*
data | 1e6 | MB, megabyte*
data | 1e9 | GB, gigabyte*
data | 1e12 | TB, terabyte*
data | 1e15 | PB, petabyte*
data | 1024 | KiB
data | 1048576 | MiB
data | 1073741824 | GiB
bandwidth | 1e6 | Mbps, Mbit/s, megabits per second
bandwidth | 1e9 | Gbps, Gbit/s, gigabits per second
power | 1 | W, watt*
power | 1e3 | kW, kilowatt*
power | 1e6 | MW, megawatt*
power | 1e9 | GW, gigawatt*
power | 745.7 | hp, horsepower
energy | 1 | Wh, watt-hour*
energy | 1e3 | kWh, kilowatt-hour*, kilowatt hour*
energy | 1e6 | MWh, megawatt-hour*, megawatt hour*
energy | 1e9 | GWh, gigawatt-hour*, gigawatt hour*
frequency | 1 | Hz, hertz
frequency | 1e3 | kHz, kilohertz
frequency | 1e6 | MHz, megahertz
frequency | 1e9 | GHz, gigahertz
voltage | 1 | V, volt*
voltage | 1e3 | kV, kilovolt*
charge | 1 | mAh
pressure | 1 | mmHg, mm Hg
temperature | 1 | °C, ° C, ℃, degrees Celsius, degrees C, degrees centigrade
fahrenheit | 0.5555555556 | °F, ° F, degrees Fahrenheit, degrees F
kelvin | 1 | kelvin*
percent | 1 | %, ％, percent, per cent, pct, Prozent
points | 1 | percentage point*
points | 0.01 | basis point*
money USD | 1 | USD, dollar*, US dollar*, U.S. dollar*
money USD | 0.01 | cent*
money EUR | 1 | EUR, €, euro*, Euro*
money GBP | 1 | GBP, pound*, pounds sterling
money JPY | 1 | JPY, yen
money CNY | 1 | CNY, RMB, yuan
money INR | 1 | INR, rupee*
money CHF | 1 | CHF, franc*, Swiss franc*
money KRW | 1 | KRW
money krona | 1 | kr, krona, kronor, krone, kroner, crowns
"""


def _units() -> dict[str, tuple[str, float]]:
    table = {}
    for line in _UNITS.strip().splitlines():
        dimension, worth, spellings = line.split(" | ")
        for spelling in spellings.split(", "):
            for ending in ("", "s"):
                table[spelling.replace("*", ending)] = (dimension, float(worth))
    return table


UNITS = _units()
CURRENCIES = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW"}
CURRENCIES |= {"A$": "AUD", "C$": "CAD", "R$": "BRL", "HK$": "HKD"}
CURRENCIES |= {code: code for code in "USD EUR GBP JPY CNY INR CHF AUD CAD SEK NOK DKK KRW BRL".split()}
