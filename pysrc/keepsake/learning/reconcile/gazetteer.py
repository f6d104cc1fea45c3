"""Well-known places, each listed after the place that holds it.

An underscore stands for a space, and "=" joins the names of one place. Accents are left out. A
name may have several holders, as Cambridge does. Names that more often mean something else (Java,
Aurora, Reading) are missing on purpose.
"""

PLACES = """
world: europe asia africa north_america south_america oceania
europe: united_kingdom=uk=britain=great_britain ireland france germany spain portugal italy
    netherlands=holland belgium switzerland austria poland czechia=czech_republic hungary romania
    bulgaria greece croatia serbia slovakia slovenia sweden norway denmark finland iceland estonia
    latvia lithuania ukraine russia turkey=turkiye luxembourg malta cyprus albania
asia: turkey russia georgia armenia israel lebanon uae=united_arab_emirates qatar saudi_arabia iran
    india pakistan bangladesh nepal sri_lanka china japan south_korea=korea taiwan vietnam thailand
    cambodia malaysia singapore indonesia philippines kazakhstan
africa: egypt morocco tunisia nigeria ghana senegal kenya ethiopia uganda rwanda tanzania
    south_africa
north_america: united_states=us=usa=america=states canada mexico costa_rica panama cuba jamaica
south_america: brazil argentina chile colombia peru uruguay ecuador bolivia venezuela
oceania: australia new_zealand=nz

united_kingdom: england scotland wales northern_ireland
england: london manchester birmingham leeds liverpool sheffield bristol newcastle nottingham
    leicester coventry bradford brighton oxford cambridge york bath exeter plymouth southampton
    portsmouth bournemouth norwich ipswich derby hull durham lancaster chester canterbury swindon
    cheltenham gloucester lincoln milton_keynes luton sunderland preston blackpool
london: camden hackney islington brixton shoreditch peckham clapham greenwich chelsea fulham ealing
    wimbledon croydon richmond walthamstow stratford hammersmith kensington lewisham
manchester: didsbury chorlton salford
scotland: edinburgh glasgow aberdeen dundee inverness stirling perth
edinburgh: leith
wales: cardiff swansea newport
northern_ireland: belfast derry
ireland: dublin cork galway limerick belfast derry
dublin: rathmines
france: paris lyon marseille toulouse nice nantes bordeaux lille strasbourg montpellier rennes
    grenoble
paris: montmartre belleville marais
germany: berlin hamburg munich=munchen cologne=koln frankfurt stuttgart dusseldorf leipzig dresden
    hanover=hannover nuremberg=nurnberg bremen bonn dortmund essen heidelberg freiburg karlsruhe
    aachen munster mainz kiel potsdam
berlin: kreuzberg neukolln mitte friedrichshain prenzlauer_berg charlottenburg
hamburg: altona
munich: schwabing
spain: madrid barcelona valencia seville=sevilla malaga bilbao granada zaragoza alicante palma
    san_sebastian cordoba
madrid: malasana
barcelona: gracia eixample
portugal: lisbon=lisboa porto=oporto braga coimbra faro lagos
italy: rome=roma milan=milano turin=torino naples=napoli florence=firenze bologna venice genoa
    palermo verona pisa trieste bari padua
rome: trastevere
netherlands: amsterdam rotterdam hague=den_haag utrecht eindhoven groningen leiden delft haarlem
    maastricht nijmegen
amsterdam: jordaan de_pijp
belgium: brussels=bruxelles antwerp=antwerpen ghent=gent bruges=brugge leuven liege
brussels: ixelles
switzerland: zurich geneva bern=berne basel lausanne lucerne lugano zug
austria: vienna=wien graz salzburg linz innsbruck
poland: warsaw=warszawa krakow=cracow wroclaw gdansk poznan lodz
czechia: prague=praha brno
hungary: budapest
romania: bucharest cluj
bulgaria: sofia plovdiv
greece: athens thessaloniki
croatia: zagreb dubrovnik
serbia: belgrade novi_sad
slovakia: bratislava
slovenia: ljubljana
sweden: stockholm gothenburg=goteborg malmo uppsala lund
norway: oslo bergen trondheim stavanger tromso=tromsø
denmark: copenhagen=københavn aarhus odense aalborg
finland: helsinki espoo tampere turku oulu
iceland: reykjavik
estonia: tallinn tartu
latvia: riga
lithuania: vilnius kaunas
ukraine: kyiv=kiev lviv kharkiv odesa=odessa
russia: moscow st_petersburg=saint_petersburg
turkey: istanbul ankara izmir antalya
malta: valletta
cyprus: nicosia limassol
albania: tirana

georgia: atlanta savannah athens tbilisi
armenia: yerevan
israel: tel_aviv jerusalem haifa
lebanon: beirut
uae: dubai abu_dhabi
qatar: doha
saudi_arabia: riyadh jeddah
iran: tehran
india: mumbai=bombay delhi=new_delhi bengaluru=bangalore hyderabad chennai kolkata pune ahmedabad
    jaipur kochi gurgaon=gurugram noida
mumbai: bandra andheri
delhi: dwarka
bengaluru: koramangala indiranagar
pakistan: karachi lahore islamabad
bangladesh: dhaka
nepal: kathmandu
sri_lanka: colombo
china: beijing shanghai shenzhen guangzhou chengdu hangzhou wuhan nanjing hong_kong
beijing: chaoyang
shanghai: pudong
hong_kong: kowloon
japan: tokyo osaka kyoto yokohama nagoya sapporo fukuoka kobe
tokyo: shibuya shinjuku setagaya
south_korea: seoul busan
seoul: gangnam
taiwan: taipei
vietnam: hanoi ho_chi_minh_city=saigon da_nang
thailand: bangkok chiang_mai phuket
cambodia: phnom_penh
malaysia: kuala_lumpur penang
singapore: jurong
indonesia: jakarta bali
bali: ubud canggu
philippines: manila cebu
kazakhstan: almaty astana
egypt: cairo alexandria
morocco: casablanca marrakesh=marrakech rabat
tunisia: tunis
nigeria: lagos abuja
ghana: accra
senegal: dakar
kenya: nairobi mombasa
ethiopia: addis_ababa
uganda: kampala
rwanda: kigali
tanzania: dar_es_salaam
south_africa: cape_town johannesburg durban pretoria

united_states: alabama alaska arizona arkansas california colorado connecticut delaware florida
    georgia hawaii idaho illinois indiana iowa kansas kentucky louisiana maine maryland
    massachusetts michigan minnesota mississippi missouri montana nebraska nevada new_hampshire
    new_jersey new_mexico new_york=nyc=ny=new_york_city north_carolina north_dakota ohio oklahoma
    oregon pennsylvania rhode_island south_carolina south_dakota tennessee texas utah vermont
    virginia washington west_virginia wisconsin wyoming
alabama: birmingham huntsville
alaska: anchorage
arizona: phoenix tucson scottsdale
arkansas: little_rock
california: los_angeles=la san_francisco=sf san_diego san_jose sacramento oakland berkeley fresno
    palo_alto mountain_view irvine santa_barbara santa_cruz
los_angeles: hollywood venice santa_monica pasadena silver_lake
san_francisco: soma noe_valley
colorado: denver boulder colorado_springs
connecticut: hartford new_haven
delaware: wilmington
florida: miami orlando tampa jacksonville naples st_petersburg
hawaii: honolulu
idaho: boise
illinois: chicago springfield
chicago: wicker_park lincoln_park
indiana: indianapolis
iowa: des_moines
kansas: wichita kansas_city
kentucky: louisville
louisiana: new_orleans
maine: portland
maryland: baltimore
massachusetts: boston cambridge springfield
boston: back_bay cambridge somerville
michigan: detroit ann_arbor
minnesota: minneapolis
mississippi: biloxi
missouri: st_louis kansas_city springfield
montana: bozeman
nebraska: omaha lincoln
nevada: las_vegas=vegas reno
new_hampshire: manchester
new_jersey: newark jersey_city hoboken princeton camden
new_mexico: albuquerque santa_fe
new_york: manhattan brooklyn queens bronx staten_island buffalo albany rochester
manhattan: harlem chelsea
brooklyn: williamsburg bushwick park_slope
queens: astoria
north_carolina: charlotte raleigh durham asheville
north_dakota: fargo
ohio: columbus cleveland cincinnati
oklahoma: tulsa oklahoma_city
oregon: portland eugene
pennsylvania: philadelphia=philly pittsburgh lancaster
rhode_island: providence newport
south_carolina: charleston
south_dakota: sioux_falls
tennessee: nashville memphis
texas: houston dallas austin san_antonio fort_worth el_paso
utah: salt_lake_city
vermont: burlington
virginia: richmond arlington alexandria williamsburg
washington: seattle tacoma spokane washington_dc=dc
seattle: ballard
west_virginia: charleston
wisconsin: milwaukee madison
wyoming: cheyenne
canada: ontario quebec british_columbia=bc alberta manitoba nova_scotia
ontario: toronto ottawa hamilton waterloo
toronto: scarborough etobicoke
quebec: montreal quebec_city
british_columbia: vancouver victoria
vancouver: kitsilano
alberta: calgary edmonton
manitoba: winnipeg
nova_scotia: halifax
mexico: mexico_city=cdmx guadalajara monterrey oaxaca
costa_rica: san_jose
panama: panama_city
cuba: havana
jamaica: kingston
brazil: sao_paulo rio_de_janeiro=rio brasilia belo_horizonte curitiba
argentina: buenos_aires cordoba mendoza
buenos_aires: palermo
chile: santiago
colombia: bogota medellin
peru: lima cusco
uruguay: montevideo
ecuador: quito
bolivia: la_paz
venezuela: caracas

australia: new_south_wales=nsw victoria queensland perth adelaide canberra hobart
new_south_wales: sydney newcastle
sydney: bondi newtown
victoria: melbourne
melbourne: fitzroy st_kilda richmond
queensland: brisbane gold_coast cairns
new_zealand: auckland wellington christchurch dunedin hamilton
"""

# These hold some of the places above, and the table does not say which.
REGIONS = """
scandinavia balkans latin_america central_america caribbean middle_east midwest new_england
socal norcal midlands east_anglia kent essex sussex surrey devon cornwall somerset norfolk suffolk
dorset cumbria bavaria saxony catalonia andalusia algarve tuscany lombardy sicily provence brittany
normandy flanders wallonia tyrol kerala karnataka maharashtra gujarat punjab tamil_nadu hokkaido
tasmania western_australia south_australia
"""
