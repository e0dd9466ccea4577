"""One small simulated file of each text format."""

SERIES = """!Series_geo_accession\t"GSE1"
!Series_supplementary_file\t"ftp://example.org/GSE1_counts.tsv.gz"
!Sample_title\t"first"\t"second"
!Sample_geo_accession\t"GSM1"\t"GSM2"
!Sample_characteristics_ch1\t"os months: 5"\t"grade: 3"
!Sample_characteristics_ch1\t"os event: 1"\t"OS months: 9; os event: 0"
!Sample_platform_id\t"GPL9"\t"GPL9"
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"
"101"\t1.5\t2.5
"102"\t3.5\t7.5
"103"\t4.5\tnull
"104"\t5.5\t6.5
!series_matrix_table_end
"""
PLATFORM = """^PLATFORM = GPL9
!platform_table_begin
ID\tGene Title\tGene Symbol
101\ta 5" probe\tTP53
102\t\tTP53
103\t\tESR1
104
!platform_table_end
"""
FAMILY = (
    "^SERIES = GSE1\n!Series_sample_id = GSM1\n!Series_sample_id = GSM2\n"
    + PLATFORM
    + "".join(
        f"^SAMPLE = GSM{n}\n!Sample_platform_id = GPL9\n!Sample_description = Age = {n}0; left\n"
        f"!sample_table_begin\nID_REF\tVALUE\n101\t{n}.5\n103\t{n}\n!sample_table_end\n"
        for n in (1, 2)
    )
)
GCT = "#1.2\n2\t3\nName\tDescription\ta\tb\tc\nENSG00000141510.1\tTP53\t1\t2\t3.5\nENSG00000091831.2\tESR1\t4\t5\t7\n"  # noqa: E501
GCT_13 = "#1.3\n2\t2\t1\t1\nid\tnote\ta\tb\nage\tna\t50\t-666\nTP53\t7\t1\t2\nESR1\t8\t4\t6\n"
CLS = "3 2 1\n# low high\n1 0 1\n"
FEATURE_COUNTS = (
    "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\t/x/a.bam\t/x/b.bam\n"
    "TP53\t17;17\t1;5\t2;9\t-;-\t900\t100\t300\nESR1\t6\t1\t2\t+\t800\t50\t0\n"
)
MAF = (
    "#version 2.4\nHugo_Symbol\tVariant_Classification\tTumor_Sample_Barcode\n"
    "TP53\tMissense_Mutation\tP01\nTP53\tNonsense_Mutation\tP01\nMYC\tSilent\tP02\n"
)
HGNC = (
    "hgnc_id\tsymbol\tstatus\talias_symbol\tprev_symbol\tentrez_id\tensembl_gene_id\n"
    'HGNC:1\tSEPTIN9\tApproved\t"MSF|TP53|TWIN"\tSEPT9\t10801\tENSG00000184640\n'
    "HGNC:2\tTP53\tApproved\tTWIN\t\t7157\tENSG00000141510\n"
)


def htseq(first):
    return f"ENSG00000141510.1\t{first}\nENSG00000184640.2\t200\n__no_feature\t9000\n"


def star(first):
    return (
        "N_unmapped\t5\t5\t5\nN_noFeature\t9\t9000\t9\n"
        f"TP53\t{first - 1}\t1\t{first}\nESR1\t200\t2\t200\n"
    )
