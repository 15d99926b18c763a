"""Downloads from NCBI Datasets for tests, laid out as the real ones are."""

import hashlib
import json
import zipfile


def package(*genomes):
    """The files of a genome package, for tuples of an accession, organism, taxid and FASTA."""
    data, reports = {}, []
    for accession, organism, taxid, fasta in genomes:
        twin = {"GCA": "GCF", "GCF": "GCA"}[accession[:3]] + accession[3:]
        organism = {"organismName": organism, "taxId": taxid}
        reports.append({"accession": accession, "organism": organism, "pairedAccession": twin})
        data[f"{accession}/{accession}_ASM1v1_genomic.fna"] = fasta
        data[f"{accession}/cds_from_genomic.fna"] = ">gene\nATGAAATAA\n"
    data["assembly_data_report.jsonl"] = "".join(json.dumps(report) + "\n" for report in reports)
    files = {f"ncbi_dataset/data/{name}": text for name, text in data.items()}
    sums = (f"{hashlib.md5(text.encode()).hexdigest()}  {name}\n" for name, text in files.items())
    return files | {"md5sum.txt": "".join(sums), "README.md": "# NCBI Datasets\n"}


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def write_folder(path, files):
    for name, text in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(text)
    return path
