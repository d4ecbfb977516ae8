/* Keeps the code that validates a valid module together, and the large texts apart from the tables. A run then maps
   fewer pages. A name that no longer matches only loses that gain. */
SECTIONS {
  .text.usual : {
    *(.text.*7spirule6binary* .text.*spirule..binary* .text.*7spirule7grammar* .text.*spirule..grammar*)
    *(.text.*7spirule8analysis* .text.*spirule..analysis* .text.*7spirule5facts* .text.*spirule..facts*)
    *(.text.*9generated*usual_* .text.*7spirule6engine4memo* .text.*spirule..engine..memo* .text.*7spirule6engine3run*)
    *(.text.*7spirule6engine8presence* .text.*7spirule6engine9selection* .text.*7spirule6engine5rules*)
    *(.text.*7spirule9validator* .text.*spirule..validator* .text.*7spirule5input* .text.*spirule..environment*)
    *(.text.*4core4cell4once* .text.unlikely.*4core4cell4once* .text.*7raw_vec* .text.*bumpalo* .text.*foldhash*)
    *(.text.main .text.*7spirule4main* .text.*7spirule3cli4main* .text.*7spirule3cli8validate* .text.*cli..validate*)
    *(.text.*7spirule3cli5files* .text.*7spirule3cli7drop_in3run* .text.*spirule..cli..Command* .text.*spirule..options*)
    *(.text.*12clap_builder6parser* .text.*12clap_builder7builder* .text.*drop_in_place*clap_builder* .text.*clap_lex*)
    *(.text.*walkdir* .text.*anstream* .text.*3std2rt* .text.*3std3sys* .text.*3std2io* .text.*3std4path* .text.*3std2fs*)
  }
} INSERT BEFORE .text;
